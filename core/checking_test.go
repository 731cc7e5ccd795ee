package core_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/check"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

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

func randomCall(random *rand.Rand) planned {
	return planned{
		kind: Pick(random, plannedKinds...), comm: random.IntN(3), root: random.IntN(1000), count: Pick[int64](random, 0, 1, 1, 3, 40, 700),
		op: Pick[handle.ID](random, std.SUM, std.MAX), of: Pick[handle.ID](random, std.INT, std.FLOAT), form: random.IntN(forms),
	}
}

// request makes the call with buffers of its own, which it keeps alive in held.
func (c planned) request(p *core.Process, comm *object.Comm, held *[][]int32) *request.Request {
	ranks := comm.Size()
	out, in, counts, displs := make([]int32, 1+int(c.count)*ranks), make([]int32, 1+int(c.count)*ranks), make([]int32, ranks), make([]int32, ranks)
	*held = append(*held, out, in, counts, displs)
	for rank := range ranks {
		counts[rank], displs[rank] = int32(c.count), int32(c.count)*int32(rank)
	}
	send, recv := &args.Data{Addr: mem.Addr(out), Count: c.count, Type: c.of, Names: &Names}, &args.Data{Addr: mem.Addr(in), Count: c.count, Type: c.of, Names: &Names}
	each := func(d *args.Data) *args.Blocks {
		return &args.Blocks{Addr: d.Addr, Counts: args.Array{Addr: mem.Addr(counts), Width: 4}, Displs: args.Array{Addr: mem.Addr(displs), Width: 4}, Type: c.of, Names: d.Names}
	}
	t, op, root := p.Objects.Datatypes.Get(c.of), p.Objects.Ops.Get(c.op), c.root%ranks
	return Must(map[check.Kind]func() (*request.Request, error){
		check.Barrier:    func() (*request.Request, error) { return p.Collectives.Barrier(comm) },
		check.Bcast:      func() (*request.Request, error) { return p.Collectives.Bcast(recv, root, comm) },
		check.Gather:     func() (*request.Request, error) { return p.Collectives.Gather(send, recv, root, comm) },
		check.Gatherv:    func() (*request.Request, error) { return p.Collectives.Gatherv(send, each(recv), root, comm) },
		check.Scatter:    func() (*request.Request, error) { return p.Collectives.Scatter(send, recv, root, comm) },
		check.Scatterv:   func() (*request.Request, error) { return p.Collectives.Scatterv(each(send), recv, root, comm) },
		check.Allgather:  func() (*request.Request, error) { return p.Collectives.Allgather(send, recv, comm) },
		check.Allgatherv: func() (*request.Request, error) { return p.Collectives.Allgatherv(send, each(recv), comm) },
		check.Alltoall:   func() (*request.Request, error) { return p.Collectives.Alltoall(send, recv, comm) },
		check.Alltoallv:  func() (*request.Request, error) { return p.Collectives.Alltoallv(each(send), each(recv), comm) },
		check.Reduce: func() (*request.Request, error) {
			return p.Collectives.Reduce(send.Addr, recv.Addr, c.count, c.of, c.op, root, comm)
		},
		check.Allreduce: func() (*request.Request, error) {
			return p.Collectives.Allreduce(send.Addr, recv.Addr, c.count, t, op, comm)
		},
		check.ReduceScatter: func() (*request.Request, error) {
			return p.Collectives.ReduceScatterBlock(send.Addr, recv.Addr, c.count, t, op, comm)
		},
		check.Scan: func() (*request.Request, error) {
			return p.Collectives.Scan(send.Addr, recv.Addr, c.count, t, op, comm)
		},
		check.Exscan: func() (*request.Request, error) {
			return p.Collectives.Exscan(send.Addr, recv.Addr, c.count, t, op, comm)
		},
	}[c.kind]())
}

// makeCalls makes them on the world, a duplicate and a half. Nonblocking ones stay open to the end.
func makeCalls(p *core.Process, calls []planned) {
	comms := []*object.Comm{p.Objects.World, Must(p.Comms.CommDup(p.Objects.World)), Must(p.Comms.CommSplit(p.Objects.World, int(p.Objects.World.Rank%2), 0))}
	held := Held(p)
	var open, kept []*request.Request
	for _, call := range calls {
		switch r := call.request(p, comms[call.comm], held); call.form {
		case blockingForm:
			Must(p.Requests.Perform(r))
		case immediateForm:
			open = append(open, Must(p.Requests.Begin(r)))
		default:
			kept = append(kept, Must(p.Requests.Keep(r)))
		}
	}
	for range 2 {
		Must(0, p.Requests.Startall(kept))
		Must(p.Requests.Waitall(kept))
	}
	Must(p.Requests.Waitall(open))
	for _, r := range kept {
		Must(0, p.Requests.RequestFree(r))
	}
	Must(0, errs.First(p.Comms.CommFree(comms[1]), p.Comms.CommFree(comms[2])))
}

func randomJob(random *rand.Rand) (hosts []int, calls []planned) {
	size := Pick(random, 2, 3, 4, 5, 9, 18)
	for range 12 {
		calls = append(calls, randomCall(random))
	}
	return Pick(random, InBlocks(size, size), InBlocks(size, 2), InTurn(size, 2)), calls
}

func TestCorrectCollectivesNeverAlarm(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		hosts, calls := randomJob(random)
		thorough := random.Uint32() & Pick[uint32](random, 0, ^uint32(0))
		alarm := FirstAlarm(hosts, seed, func(rank int) bool { return thorough>>rank&1 == 1 }, func(p *core.Process) { makeCalls(p, calls) })
		require.Empty(t, alarm, "seed %d", seed)
	}
}

// alarmWithCulprit is firstAlarm for a job in which one rank makes other calls than the rest.
func alarmWithCulprit(hosts []int, seed uint64, culprit int, wrong, right []planned) string {
	return FirstAlarm(hosts, seed, func(int) bool { return false }, func(p *core.Process) {
		if int(p.Objects.World.Rank) == culprit {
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
				c.kind = Pick(random, plannedKinds...)
			}
		}, true},
		{"the roots differ", rootedKinds, func(_ *rand.Rand, c *planned) { c.root++ }, true},
		{"the operations differ", reducingKinds, func(_ *rand.Rand, c *planned) { c.op = std.MIN }, false},
		{"the datatypes of a reduction differ", reducingKinds, func(_ *rand.Rand, c *planned) { c.of ^= std.INT ^ std.FLOAT }, false},
		{"the sizes differ|receives less", slices.DeleteFunc(slices.Clone(plannedKinds), func(k check.Kind) bool { return k == check.Barrier }),
			func(random *rand.Rand, c *planned) { c.count += Pick[int64](random, 1, 900) }, true},
	}
	for seed := range uint64(100) {
		random, mistake := rand.New(rand.NewPCG(seed, 3)), mistakes[int(seed)%len(mistakes)]
		hosts, calls := randomJob(random)
		at, culprit := random.IntN(len(calls)), random.IntN(len(hosts))
		calls[at].kind, calls[at].comm, calls[at].count = Pick(random, mistake.kinds...), random.IntN(2), calls[at].count+1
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
					alarm := alarmWithCulprit(InBlocks(ranks, ranks), seed, culprit, []planned{wrong}, []planned{right})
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
