package rma

import (
	"errors"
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
)

// This file is all that the tests know of the engine and the fabrics.

// A job is ranks that are goroutines, over the simulated fabric.
type job struct {
	ranks, perHost int
	seed           uint64
	tolerant       bool // as under DUNLIN_TOLERATE
	// These make the first way of sharing memory fail on the last rank, and the second on all.
	noProc, noSocket bool
}

// A process is one rank of a job.
type process struct {
	t      *testing.T
	rank   int
	engine *p2p.Engine
	world  *comm.Comm
	config Config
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
			Lend: shm.Lend, Borrow: shm.Borrow, Share: shm.Region,
			Tolerate: func(_ *check.Mistake, refusal error) error {
				if j.tolerant {
					return nil
				}
				return refusal
			},
		}
		if j.noProc && p.rank == j.ranks-1 {
			p.config.Borrow = func(fabric.Loan, int) ([]byte, error) { return nil, errors.New("no /proc") }
		}
		if j.noSocket {
			p.config.Share = func(string, int, int) ([]byte, func(), error) { return nil, nil, errors.New("no sockets") }
		}
		body(p)
	})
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
