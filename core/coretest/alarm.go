package coretest

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"dunlin/core"
	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/fabric/sim"
)

// watchedHost stops its rank at the first thing that any rank says.
type watchedHost struct {
	Host
	said *atomic.Pointer[string]
	dead *atomic.Bool
	held *[][]int32 // buffers, which the progress thread may use after the rank has stopped
}

func (h watchedHost) Print(text string) {
	h.said.CompareAndSwap(nil, &text)
	h.dead.Store(true)
	runtime.Goexit()
}

func (h watchedHost) offer() {
	if h.said.Load() != nil {
		runtime.Goexit()
	}
	runtime.Gosched()
}

// FirstAlarm runs body on ranks that lie on the given hosts, and returns the first error, warning or
// report of deadlock. The chosen ranks have DUNLIN_CHECK.
func FirstAlarm(hosts []int, seed uint64, thorough func(rank int) bool, body func(p *core.Process)) string {
	var said atomic.Pointer[string]
	var ranks sync.WaitGroup
	ends := sim.New(len(hosts), seed)
	for rank, job := range boot.InProcessOn(hosts) {
		h := watchedHost{said: &said, dead: new(atomic.Bool), held: new([][]int32)}
		h.Env = map[string]string{"DUNLIN_SPIN_US": "1000000000", "DUNLIN_UNEXPECTED_MIB": fmt.Sprint(seed % 4)}
		if thorough(rank) {
			h.Env["DUNLIN_CHECK"] = "1"
		}
		h.Connection = &connect.Connection{Job: job, Fabric: ends[rank], Crowded: true, Yield: h.offer}
		ranks.Go(func() {
			defer func() {
				if h.dead.Load() { // if that was on its progress thread, this one has run on as no real process would
					_ = recover()
				}
			}()
			p := core.New(h)
			p.Diagnosis.DeadlockPace = 5 * time.Millisecond
			p.Lock()
			Must(0, p.Init())
			p.Checks.Stagger, p.Checks.Die = 0, h.Print
			body(p)
			Must(0, p.Finalize())
		})
	}
	ranks.Wait()
	return *cmp.Or(said.Load(), new(""))
}

// Held returns where a rank of FirstAlarm keeps its buffers alive.
func Held(p *core.Process) *[][]int32 { return p.Host.(watchedHost).held }
