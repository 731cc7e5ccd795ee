package core

import (
	"dunlin/core/connect"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dunlin/core/boot"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// testHost runs a rank as a goroutine. What it leaves to the nil Host, no test may need.
type testHost struct {
	Host
	connection *connect.Connection
	env        map[string]string
}

func (h testHost) Get(name string) string { return h.env[name] }
func (testHost) Started()                 {}
func (testHost) Finished()                {}
func (testHost) Reached(Milestone)        {}
func (testHost) OpensSessions() bool      { return false }
func (testHost) Threads() int             { return 1 }
func (testHost) Print(text string)        { panic(text) }
func (testHost) Flush()                   {}
func (testHost) Exit(status int)          { panic(fmt.Sprint("exit ", status)) }

func (h testHost) Connect(alarms connect.Alarms) (*connect.Connection, error) {
	alarms.Joined(h.connection)
	return h.connection, nil
}

func (testHost) Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
	wakeup.Sleep(ticket, timeout)
}

// runJob runs body on each rank of a job over the simulated fabric, between Init and Finalize.
// Odd seeds allow no unexpected data at all.
func runJob(t *testing.T, size int, seed uint64, body func(p *Process, world *Comm)) {
	env := map[string]string{"DUNLIN_SPIN_US": "100000"}
	if seed%2 == 1 {
		env["DUNLIN_UNEXPECTED_MIB"] = "0"
	}
	ends := sim.New(size, seed)
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcess(size) {
		ranks.Go(func() {
			p := New(testHost{env: env, connection: &connect.Connection{Job: job, Fabric: ends[rank], Crowded: true, Offer: runtime.Gosched}})
			p.deadlockPace = time.Millisecond // so that every test would meet a false alarm
			p.Lock()
			defer p.Unlock()
			if assert.NoError(t, p.Init()) {
				body(p, p.world)
				assert.NoError(t, p.Finalize())
			}
		})
	}
	ranks.Wait()
}

var testNames = Names{"buf", "count", "datatype"}

func ints(values []int32) Data {
	return Data{Addr: mem.Addr(values), Count: int64(len(values)), Type: std.INT, Names: &testNames}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *Process) sum(c *Comm, value int32) int32 {
	cells := []int32{value, 0}
	must(p.Perform(must(p.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, p.Datatypes.Get(std.INT), p.Ops.Get(handle.ID(std.SUM)), c))))
	return cells[1]
}
