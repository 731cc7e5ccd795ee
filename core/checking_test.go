package core

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dunlin/core/connect"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/core/check"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/mem"
)

// watchedHost stops its rank at the first thing that any rank says.
type watchedHost struct {
	testHost
	said *atomic.Pointer[string]
	dead *atomic.Bool
	held *[][]int32 // buffers, which the service thread may use after the rank has stopped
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

// firstAlarm runs body on ranks that lie on the given hosts, and returns the first error, warning or
// report of deadlock. The chosen ranks have DUNLIN_CHECK.
func firstAlarm(hosts []int, seed uint64, thorough func(rank int) bool, body func(p *Process)) string {
	var said atomic.Pointer[string]
	var ranks sync.WaitGroup
	ends := sim.New(len(hosts), seed)
	for rank, job := range boot.InProcessOn(hosts) {
		h := watchedHost{said: &said, dead: new(atomic.Bool), held: new([][]int32)}
		h.env = map[string]string{"DUNLIN_SPIN_US": "1000000000", "DUNLIN_UNEXPECTED_MIB": fmt.Sprint(seed % 4)}
		if thorough(rank) {
			h.env["DUNLIN_CHECK"] = "1"
		}
		h.connection = &connect.Connection{Job: job, Fabric: ends[rank], Crowded: true, Offer: h.offer}
		ranks.Go(func() {
			defer func() {
				if h.dead.Load() { // if that was on its service thread, this one has run on as no real process would
					_ = recover()
				}
			}()
			p := New(h)
			p.deadlockPace = 5 * time.Millisecond
			p.Lock()
			must(0, p.Init())
			p.checks.Stagger, p.checks.Die = 0, h.Print
			body(p)
			must(0, p.Finalize())
		})
	}
	ranks.Wait()
	return *cmp.Or(said.Load(), new(""))
}

// A planned collective is the same on every rank of a correct program.
type planned struct {
	kind       check.Kind
	comm, root int
	count      int64
	op, of     handle.ID
	form       int
}

const (
	blockingForm = iota
	immediateForm
	persistentForm
	forms
)

var (
	reducingKinds = []check.Kind{check.Allreduce, check.Reduce, check.ReduceScatter, check.Scan, check.Exscan}
	rootedKinds   = []check.Kind{check.Bcast, check.Reduce, check.Gather, check.Gatherv, check.Scatter, check.Scatterv}
	plannedKinds  = slices.Concat(reducingKinds, rootedKinds, []check.Kind{check.Barrier, check.Allgather, check.Allgatherv, check.Alltoall, check.Alltoallv})
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomCall(random *rand.Rand) planned {
	return planned{
		kind: pick(random, plannedKinds...), comm: random.IntN(3), root: random.IntN(1000), count: pick[int64](random, 0, 1, 1, 3, 40, 700),
		op: pick[handle.ID](random, std.SUM, std.MAX), of: pick[handle.ID](random, std.INT, std.FLOAT), form: random.IntN(forms),
	}
}

// request makes the call with buffers of its own, which it keeps alive in held.
func (c planned) request(p *Process, comm *Comm, held *[][]int32) *Request {
	ranks := comm.Size()
	out, in, counts, displs := make([]int32, 1+int(c.count)*ranks), make([]int32, 1+int(c.count)*ranks), make([]int32, ranks), make([]int32, ranks)
	*held = append(*held, out, in, counts, displs)
	for rank := range ranks {
		counts[rank], displs[rank] = int32(c.count), int32(c.count)*int32(rank)
	}
	send, recv := &Data{Addr: mem.Addr(out), Count: c.count, Type: c.of, Names: &testNames}, &Data{Addr: mem.Addr(in), Count: c.count, Type: c.of, Names: &testNames}
	each := func(d *Data) *Blocks {
		return &Blocks{Addr: d.Addr, Counts: Array{Addr: mem.Addr(counts), Width: 4}, Displs: Array{Addr: mem.Addr(displs), Width: 4}, Type: c.of, Names: d.Names}
	}
	t, op, root := p.Datatypes.Get(c.of), p.Ops.Get(c.op), c.root%ranks
	return must(map[check.Kind]func() (*Request, error){
		check.Barrier:       func() (*Request, error) { return p.Barrier(comm) },
		check.Bcast:         func() (*Request, error) { return p.Bcast(recv, root, comm) },
		check.Gather:        func() (*Request, error) { return p.Gather(send, recv, root, comm) },
		check.Gatherv:       func() (*Request, error) { return p.Gatherv(send, each(recv), root, comm) },
		check.Scatter:       func() (*Request, error) { return p.Scatter(send, recv, root, comm) },
		check.Scatterv:      func() (*Request, error) { return p.Scatterv(each(send), recv, root, comm) },
		check.Allgather:     func() (*Request, error) { return p.Allgather(send, recv, comm) },
		check.Allgatherv:    func() (*Request, error) { return p.Allgatherv(send, each(recv), comm) },
		check.Alltoall:      func() (*Request, error) { return p.Alltoall(send, recv, comm) },
		check.Alltoallv:     func() (*Request, error) { return p.Alltoallv(each(send), each(recv), comm) },
		check.Reduce:        func() (*Request, error) { return p.Reduce(send.Addr, recv.Addr, c.count, c.of, c.op, root, comm) },
		check.Allreduce:     func() (*Request, error) { return p.Allreduce(send.Addr, recv.Addr, c.count, t, op, comm) },
		check.ReduceScatter: func() (*Request, error) { return p.ReduceScatterBlock(send.Addr, recv.Addr, c.count, t, op, comm) },
		check.Scan:          func() (*Request, error) { return p.Scan(send.Addr, recv.Addr, c.count, t, op, comm) },
		check.Exscan:        func() (*Request, error) { return p.Exscan(send.Addr, recv.Addr, c.count, t, op, comm) },
	}[c.kind]())
}

// makeCalls makes them on the world, a duplicate and a half. Nonblocking ones stay open to the end.
func makeCalls(p *Process, calls []planned) {
	comms := []*Comm{p.world, must(p.CommDup(p.world)), must(p.CommSplit(p.world, int(p.world.Rank%2), 0))}
	held := p.host.(watchedHost).held
	var open, kept []*Request
	for _, call := range calls {
		switch r := call.request(p, comms[call.comm], held); call.form {
		case blockingForm:
			must(p.Perform(r))
		case immediateForm:
			open = append(open, must(p.Begin(r)))
		default:
			kept = append(kept, must(p.Keep(r)))
		}
	}
	for range 2 {
		must(0, p.Startall(kept))
		must(p.Waitall(kept))
	}
	must(p.Waitall(open))
	for _, r := range kept {
		must(0, p.RequestFree(r))
	}
	must(0, firstError(p.CommFree(comms[1]), p.CommFree(comms[2])))
}

func randomJob(random *rand.Rand) (hosts []int, calls []planned) {
	size := pick(random, 2, 3, 4, 5, 9, 18)
	for range 12 {
		calls = append(calls, randomCall(random))
	}
	return pick(random, inBlocks(size, size), inBlocks(size, 2), inTurn(size, 2)), calls
}

func TestCorrectCollectivesNeverAlarm(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		hosts, calls := randomJob(random)
		thorough := random.Uint32() & pick[uint32](random, 0, ^uint32(0))
		alarm := firstAlarm(hosts, seed, func(rank int) bool { return thorough>>rank&1 == 1 }, func(p *Process) { makeCalls(p, calls) })
		require.Empty(t, alarm, "seed %d", seed)
	}
}

// alarmWithCulprit is firstAlarm for a job in which one rank makes other calls than the rest.
func alarmWithCulprit(hosts []int, seed uint64, culprit int, wrong, right []planned) string {
	return firstAlarm(hosts, seed, func(int) bool { return false }, func(p *Process) {
		if int(p.world.Rank) == culprit {
			makeCalls(p, wrong)
		} else {
			makeCalls(p, right)
		}
	})
}

func TestMismatchedCollectivesNeverPass(t *testing.T) {
	mistakes := []struct {
		rule  string
		kinds []check.Kind
		make  func(random *rand.Rand, c *planned)
		// Ranks that all wait to receive send nothing, and are left to the proof of deadlock.
		// The next test shows that no others are.
		mayStick bool
	}{
		{"the calls differ", plannedKinds, func(random *rand.Rand, c *planned) {
			for old := c.kind; c.kind == old; {
				c.kind = pick(random, plannedKinds...)
			}
		}, true},
		{"the roots differ", rootedKinds, func(_ *rand.Rand, c *planned) { c.root++ }, true},
		{"the operations differ", reducingKinds, func(_ *rand.Rand, c *planned) { c.op = std.MIN }, false},
		{"the datatypes of a reduction differ", reducingKinds, func(_ *rand.Rand, c *planned) { c.of ^= std.INT ^ std.FLOAT }, false},
		{"the sizes differ|receives less", slices.DeleteFunc(slices.Clone(plannedKinds), func(k check.Kind) bool { return k == check.Barrier }),
			func(random *rand.Rand, c *planned) { c.count += pick[int64](random, 1, 900) }, true},
	}
	for seed := range uint64(100) {
		random, mistake := rand.New(rand.NewPCG(seed, 3)), mistakes[int(seed)%len(mistakes)]
		hosts, calls := randomJob(random)
		at, culprit := random.IntN(len(calls)), random.IntN(len(hosts))
		calls[at].kind, calls[at].comm, calls[at].count = pick(random, mistake.kinds...), random.IntN(2), calls[at].count+1
		wrong := slices.Clone(calls)
		mistake.make(random, &wrong[at])
		alarm := alarmWithCulprit(hosts, seed, culprit, wrong, calls)
		about := fmt.Sprintf("seed %d: rank %d of %v has %+v for %+v", seed, culprit, hosts, wrong[at], calls[at])
		if strings.Contains(alarm, "deadlock") && mistake.mayStick {
			continue
		}
		if assert.Regexp(t, mistake.rule, alarm, about) {
			assert.Contains(t, alarm, fmt.Sprintf("\n  rank %d: MPI_", culprit), about)
			assert.Equal(t, 2, strings.Count(alarm, "\n  rank "), about)
		}
	}
}

// One rank of three waits for the wrong root, which sends it nothing, so the job is stuck. But the true root's
// message reaches that rank whatever the timing, so the report must name the mistake and not the deadlock.
func TestStuckRankReportsTheMismatchThatItHasReceived(t *testing.T) {
	const ranks = 3
	seed := uint64(0)
	for _, kind := range []check.Kind{check.Bcast, check.Scatter, check.Scatterv} {
		// A rank in MPI_Scatterv cannot tell that message from a later call's, since a root may skip empty blocks.
		for _, culpritsKind := range []check.Kind{check.Bcast, check.Scatter} {
			for form := range forms {
				for culprit := range ranks {
					right := planned{kind: kind, root: culprit + 1, count: 3, op: std.SUM, of: std.INT, form: form}
					wrong := right
					wrong.kind, wrong.root = culpritsKind, culprit+2
					seed++
					alarm := alarmWithCulprit(inBlocks(ranks, ranks), seed, culprit, []planned{wrong}, []planned{right})
					rule := "the calls differ"
					if kind == culpritsKind {
						rule = "the roots differ"
					}
					assert.Contains(t, alarm, rule, "rank %d has %+v for %+v", culprit, wrong, right)
				}
			}
		}
	}
}
