// Package p2ptest runs many ranks' engines in one test, over the simulated fabric.
package p2ptest

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"dunlin/core/boot"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/fabric"
	"dunlin/fabric/shm"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// A Rank is one process of a test, with the lock held.
type Rank struct {
	*p2p.Engine
	World  *p2p.Context
	fabric fabric.Fabric
}

// Exposed returns the number of send buffers that the engine has exposed and not released.
func (r Rank) Exposed() int { return r.fabric.(*withMemory).exposed }

// Config returns an engine's settings for a rank that is a goroutine.
func Config(f fabric.Fabric, size int, budget int64) p2p.Config {
	memory := &withMemory{Fabric: f}
	memory.release = func() { memory.exposed-- }
	return p2p.Config{
		Fabric: memory, Peers: size, Shared: new(p2p.Shared), Budget: budget,
		WaitPolicy: p2p.WaitPolicy{Yield: 100 * time.Millisecond, Offer: runtime.Gosched, Sleep: (*futex.Event).Sleep},
		Lost:       func(p fabric.Peer, cause error) { panic(fmt.Errorf("lost rank %d: %w", p, cause)) },
		Aborted:    func(status int) { panic(fmt.Errorf("aborted with status %d", status)) },
	}
}

// withMemory adds a fabric.Memory to the endpoints that have none. It fails at every other get, and leaves rubbish then.
// Its keys are long, and have the address last.
type withMemory struct {
	fabric.Fabric
	failed  bool
	exposed int
	release func()
}

func (w *withMemory) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	endpoint, err := w.Fabric.Connect(p)
	if endpoint.Memory == nil {
		endpoint.Bulk, endpoint.Memory = fabric.ByGet, w
	}
	return endpoint, err
}

func (w *withMemory) Expose(r fabric.Region) (fabric.Key, func()) {
	w.exposed++
	return fabric.Key{1, 0, 0, uint64(mem.Addr(r.Buffer))}, w.release
}

func (w *withMemory) Move(t fabric.Transfer) {
	copy(t.Local, mem.Bytes(uintptr(t.Key[3]), len(t.Local)))
	if w.failed = !w.failed; w.failed {
		t.Local[0]++
		t.Done.Complete(fabric.ErrUseFrames)
	} else {
		t.Done.Complete(nil)
	}
}

// NewRank returns a rank with a context over all of its peers.
func NewRank(config p2p.Config, rank int) Rank {
	config.Shared.Lock.Lock()
	engine := p2p.New(config)
	world, err := engine.NewContext()
	if err != nil {
		panic(err)
	}
	ids := make([]uint32, config.Peers)
	for i := range ids {
		ids[i] = world.ID
	}
	world.Rank = int32(rank)
	world.Local = p2p.Members{Group: group.Range(config.Peers), IDs: ids}
	world.Remote = world.Local
	return Rank{engine, world, config.Fabric}
}

// Rings returns the fabrics of ranks that share memory. The caller closes them.
func Rings(size int) []fabric.Fabric {
	ends := make([]fabric.Fabric, size)
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcess(size) {
		ranks.Go(func() {
			end, err := shm.Open(job, true)
			if err != nil {
				panic(err)
			}
			ends[rank] = end
		})
	}
	ranks.Wait()
	return ends
}

// Run calls body on each of size ranks at once. Odd seeds leave little credit for eager messages.
func Run(size int, seed uint64, body func(r Rank)) {
	budget := int64(16 << 20)
	if seed%2 == 1 {
		budget = 4 << 10
	}
	var ranks sync.WaitGroup
	var unfinished atomic.Int32
	unfinished.Store(int32(size))
	for rank, end := range sim.New(size, seed) {
		ranks.Go(func() {
			r := NewRank(Config(end, size, budget), rank)
			body(r)
			// Like MPI_Finalize, keep serving the others until all are done.
			for unfinished.Add(-1); unfinished.Load() > 0; runtime.Gosched() {
				r.Progress()
			}
		})
	}
	ranks.Wait()
}
