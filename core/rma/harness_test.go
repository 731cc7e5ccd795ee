package rma

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/fabric"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/mem"
)

// This file is all that the tests know of the engine and the fabrics.

// A job is ranks that are goroutines, over the simulated fabric.
type job struct {
	ranks, perHost int
	seed           uint64
	tolerant       bool // as under DUNLIN_TOLERATE
	rdma           bool
	// These make the first way of sharing memory fail on the last rank, and the second on all.
	noProc, noSocket bool
}

// A process is one rank of a job.
type process struct {
	t       *testing.T
	rank    int
	engine  *p2p.Engine
	world   *comm.Comm
	config  Config
	adapter adapter
}

func (j job) run(t *testing.T, body func(p *process)) {
	watchdog := time.AfterFunc(time.Minute, func() { panic(t.Name() + " hangs") })
	defer watchdog.Stop()
	hostOf := func(rank int) int { return rank / j.perHost }
	p2ptest.Run(j.ranks, j.seed, func(r p2ptest.Rank) {
		p := &process{t: t, rank: int(r.World.Rank), engine: r.Engine}
		p.world = must(comm.Predefined(r.Engine, group.Range(j.ranks), r.World.Rank, hostOf))
		p.config = Config{
			Engine: r.Engine, Process: new(Process), SharedDomain: hostOf(p.rank), MayShare: true,
			CreateFile: shm.CreateFile, MapFile: shm.MapFile, MapByToken: shm.MapByToken,
			Tolerate: func(_ *check.Mistake, refusal error) error {
				if j.tolerant {
					return nil
				}
				return refusal
			},
		}
		if j.rdma {
			p.adapter = adapter{engine: r.Engine, random: rand.New(rand.NewPCG(j.seed, uint64(p.rank)))}
			p.config.Network = Network{Remote: &p.adapter, Reaches: func(fabric.Peer) bool { return true }}
		}
		if j.noProc && p.rank == j.ranks-1 {
			p.config.MapFile = func(fabric.SharedFile, int) ([]byte, error) { return nil, errors.New("no /proc") }
		}
		if j.noSocket {
			p.config.MapByToken = func(string, int, int) ([]byte, func(), error) { return nil, nil, errors.New("no sockets") }
		}
		body(p)
	})
}

// An adapter is RDMA that carries each transfer out some polls later, and so in no order.
type adapter struct {
	engine *p2p.Engine
	random *rand.Rand
	moves  int
}

func (*adapter) Expose(r fabric.Region) (fabric.Key, func()) {
	return fabric.Key{uint64(mem.Addr(r.Buffer)), uint64(len(r.Buffer))}, nil
}

func (a *adapter) Move(t fabric.Transfer) {
	a.moves++
	a.engine.Retry(&delayedTransfer{t, a.random.IntN(200)})
}

type delayedTransfer struct {
	fabric.Transfer
	polls int
}

func (t *delayedTransfer) Attempt() bool {
	if t.polls--; t.polls > 0 {
		return false
	}
	remote := mem.Bytes(uintptr(t.Key[0]), int(t.Key[1]))[t.Offset:][:len(t.Local)]
	if t.Get {
		copy(t.Local, remote)
	} else {
		copy(remote, t.Local)
	}
	t.Done.Complete(nil)
	return true
}

// barrier is MPI_Barrier.
func (p *process) barrier() {
	must(0, p.world.Perform(func(s *sched.Schedule) { coll.Barrier(s.Local()) }))
}

func allgather[T any](p *process, own T) []T { return must(comm.Allgather(p.world, own)) }

// until makes progress until a condition holds, which another goroutine may bring about without a message.
func (p *process) until(done func() bool) {
	for ; !done(); runtime.Gosched() {
		p.engine.Progress()
	}
}

// awaitFrame returns once something has arrived.
func (p *process) awaitFrame() {
	for !p.engine.Progress() {
		runtime.Gosched()
	}
}

// linger makes progress for long enough that what should not happen yet would.
func (p *process) linger() {
	polls, end := 0, time.Now().Add(3*time.Millisecond)
	p.until(func() bool {
		polls++
		return polls > 100 && time.Now().After(end)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
