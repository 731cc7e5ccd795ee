// Package coretest runs whole ranks as goroutines, over the simulated fabric, for tests.
package coretest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// Host is the instance.Host of a rank that is a goroutine. What it leaves to the embedded nil, no test may need.
type Host struct {
	instance.Host
	Connection *connect.Connection
	Env        map[string]string
}

func (h Host) Get(name string) string   { return h.Env[name] }
func (Host) Started()                   {}
func (Host) Finished()                  {}
func (Host) Reached(instance.Milestone) {}
func (Host) OpensSessions() bool        { return false }
func (Host) Threads() int               { return 1 }
func (Host) Print(text string)          { panic(text) }
func (Host) Flush()                     {}
func (Host) Exit(status int)            { panic(fmt.Sprint("exit ", status)) }

func (h Host) Connect(callbacks connect.Callbacks) (*connect.Connection, error) {
	callbacks.Joined(h.Connection)
	return h.Connection, nil
}

func (Host) Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
	wakeup.Sleep(ticket, timeout)
}

// RunJob runs body on each rank of a job over the simulated fabric, between Init and Finalize.
// Odd seeds allow no unexpected data at all.
func RunJob(t *testing.T, size int, seed uint64, body func(p *core.Process, world *object.Comm)) {
	env := map[string]string{"DUNLIN_SPIN_US": "100000"}
	if seed%2 == 1 {
		env["DUNLIN_UNEXPECTED_MIB"] = "0"
	}
	ends := sim.New(size, seed)
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcess(size) {
		ranks.Go(func() {
			p := core.New(Host{Env: env, Connection: &connect.Connection{Job: job, Fabric: ends[rank], Crowded: true, Yield: runtime.Gosched}})
			p.Diagnosis.DeadlockPace = time.Millisecond // so that every test would meet a false alarm
			p.Lock()
			defer p.Unlock()
			if assert.NoError(t, p.Init()) {
				body(p, p.Objects.World)
				assert.NoError(t, p.Finalize())
			}
		})
	}
	ranks.Wait()
}

// Names names the parameters of any Data.
var Names = args.Names{"buf", "count", "datatype"}

// Ints describes a slice as the data of a call.
func Ints(values []int32) *args.Data {
	return &args.Data{Addr: mem.Addr(values), Count: int64(len(values)), Type: std.INT, Names: &Names}
}

// Must returns the value, or panics with the error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Sum adds up one value from each rank.
func Sum(p *core.Process, c *object.Comm, value int32) int32 {
	cells := []int32{value, 0}
	Must(p.Requests.Perform(Must(p.Collectives.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(handle.ID(std.SUM)), c))))
	return cells[1]
}

// Pick returns one of the values.
func Pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }
