package core

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A repeater makes a few calls again and again, while their buffers move and their arrays and objects change.
// Every rank draws the same numbers.
type repeater struct {
	*Process
	random         *rand.Rand
	comm, inter    *Comm
	spaced         *Datatype
	user           *Op
	memory         []int32
	counts, displs []int32
}

// A repeatedCall is what stays the same.
type repeatedCall struct {
	kind, root               int
	count                    int64
	inPlace, derived, byUser bool
	between                  bool // the even ranks and the odd ones, if the call can be
}

const repeatedKinds, interKinds, slotLength, slots = 20, 15, 512, 4

func (x *repeater) renewType() {
	if x.spaced != nil {
		must(0, x.TypeFree(x.spaced))
	}
	x.spaced = must(x.TypeVector(datatype.Ordinary, 2, 1, pick[int64](x.random, -2, 1, 2, 3), x.Datatypes.Get(std.INT)))
	must(0, x.TypeCommit(x.spaced))
}

func (x *repeater) renewOp() {
	if x.user != nil {
		must(0, x.OpFree(x.user))
	}
	factor := x.random.Int32()
	x.user = must(x.OpCreate(UserFunction{MaxCount: 1 << 20, Call: func(in, inout uintptr, count int64, _ handle.ID) {
		for i, value := range mem.Slice[int32](in, int(count)) {
			mem.Slice[int32](inout, int(count))[i] += factor * value
		}
	}}, false))
}

func (x *repeater) renewComm() {
	if x.comm != nil {
		must(0, x.CommFree(x.comm))
	}
	reordered := must(x.CommSplit(x.world, 0, int(x.world.Rank)*pick(x.random, 1, -1)))
	x.comm = must(x.CartCreate(reordered, []int{reordered.Size()}, []bool{x.random.IntN(2) == 0}, false))
	must(0, x.CommFree(reordered))
}

func (x *repeater) renewArrays() {
	count, order := x.random.Int32N(3), x.random.Perm(len(x.counts))
	for i := range x.counts {
		x.counts[i], x.displs[i] = count, int32(order[i]-1)*2
	}
}

// join makes an intercommunicator of two equal groups, if there is one.
func (x *repeater) join() {
	if parity := int(x.world.Rank % 2); x.world.Size()%2 == 0 {
		half := must(x.CommSplit(x.world, parity, 0))
		x.inter = must(x.IntercommCreate(half, 0, x.world.id, 1-parity, 0))
		must(0, x.CommFree(half))
	}
}

// request makes a call with its buffers in two slots.
func (x *repeater) request(c repeatedCall, places []int) (*Request, error) {
	// The ends of each slot are for negative strides and displacements.
	out, in := mem.Addr(x.memory[places[0]*slotLength+64:]), mem.Addr(x.memory[places[1]*slotLength+64+x.random.IntN(2):])
	comm, integer, o, id := x.comm, x.Datatypes.Get(std.INT), x.Ops.Get(std.SUM), handle.ID(std.INT)
	if c.derived {
		id = x.spaced.id
	}
	if c.between && c.kind < interKinds && x.inter != nil {
		switch comm, c.inPlace = x.inter, false; {
		case c.root == int(x.world.Rank):
			c.root = std.ROOT
		case c.root%2 == int(x.world.Rank%2):
			c.root = std.PROC_NULL
		default:
			c.root /= 2
		}
	}
	if c.byUser {
		o = x.user
	}
	data := func(at uintptr) *Data { return &Data{Addr: at, Count: c.count, Type: id, Names: &testNames} }
	counts := Array{Addr: mem.Addr(x.counts), Width: 4}
	blocks := func(at uintptr) *Blocks {
		return &Blocks{Addr: at, Counts: counts, Displs: Array{Addr: mem.Addr(x.displs), Width: 4}, Type: id, Names: &testNames}
	}
	types, bytes := make([]int32, len(x.counts)), make([]int32, len(x.counts))
	defer runtime.KeepAlive([][]int32{types, bytes})
	for i := range types {
		types[i], bytes[i] = int32(id), 20*(x.displs[i]+2)
	}
	typed := func(at uintptr) *Blocks {
		return &Blocks{Addr: at, Counts: counts, Displs: Array{Addr: mem.Addr(bytes), Width: 4}, Types: Array{Addr: mem.Addr(types), Width: 4}, Names: &testNames}
	}
	share := func(at uintptr) *Data { return &Data{Addr: at, Count: int64(x.counts[0]), Type: id, Names: &testNames} }
	own, atRoot := out, out
	if c.inPlace {
		if own = std.IN_PLACE; c.root == int(comm.Rank) {
			atRoot = std.IN_PLACE
		}
	}
	return [repeatedKinds]func() (*Request, error){
		func() (*Request, error) { return x.Barrier(comm) },
		func() (*Request, error) { return x.Bcast(data(in), c.root, comm) },
		func() (*Request, error) { return x.Gather(data(atRoot), data(in), c.root, comm) },
		func() (*Request, error) { return x.Gatherv(share(atRoot), blocks(in), c.root, comm) },
		func() (*Request, error) { return x.Scatter(data(in), data(atRoot), c.root, comm) },
		func() (*Request, error) { return x.Scatterv(blocks(in), share(atRoot), c.root, comm) },
		func() (*Request, error) { return x.Allgather(data(own), data(in), comm) },
		func() (*Request, error) { return x.Allgatherv(share(own), blocks(in), comm) },
		func() (*Request, error) { return x.Alltoall(data(own), data(in), comm) },
		func() (*Request, error) { return x.Alltoallv(blocks(own), blocks(in), comm) },
		func() (*Request, error) { return x.Alltoallv(typed(own), typed(in), comm) },
		func() (*Request, error) { return x.Reduce(atRoot, in, c.count, std.INT, o.id, c.root, comm) },
		func() (*Request, error) { return x.Allreduce(own, in, c.count, integer, o, comm) },
		func() (*Request, error) { return x.ReduceScatter(own, in, counts, integer, o, comm) },
		func() (*Request, error) { return x.ReduceScatterBlock(own, in, c.count, integer, o, comm) },
		func() (*Request, error) { return x.Scan(own, in, c.count, integer, o, comm) },
		func() (*Request, error) { return x.Exscan(own, in, c.count, integer, o, comm) },
		func() (*Request, error) { return x.NeighborAllgather(data(out), data(in), comm) },
		func() (*Request, error) { return x.NeighborAlltoall(data(out), data(in), comm) },
		func() (*Request, error) { return x.NeighborAlltoallv(blocks(out), blocks(in), comm) },
	}[c.kind]()
}

func (x *repeater) complete(r *Request) {
	switch x.random.IntN(4) {
	case 0:
		must(x.Waitall([]*Request{must(x.Begin(r))}))
	case 1:
		r = must(x.Keep(r))
		must(0, x.Start(r))
		must(x.Waitall([]*Request{r}))
		must(0, x.RequestFree(r))
	default:
		must(x.Perform(r))
	}
}

// run returns a digest of the memory after each call, and how many calls found a plan.
func (x *repeater) run(forget bool) (digests []uint32, repeats int) {
	size := x.world.Size()
	x.memory, x.counts, x.displs = make([]int32, slots*slotLength), make([]int32, max(size, 2)), make([]int32, max(size, 2))
	changes := []func(){x.renewType, x.renewOp, x.renewComm, x.renewArrays}
	for _, change := range changes {
		change()
	}
	x.join()
	for kind := range repeatedKinds {
		coin := func() bool { return x.random.IntN(2) == 0 }
		var calls [3]repeatedCall
		for i := range calls {
			calls[i] = repeatedCall{kind, x.random.IntN(size), x.random.Int64N(4), coin(), coin(), coin(), coin()}
		}
		for range 40 {
			if x.random.IntN(8) == 0 {
				pick(x.random, changes...)()
			}
			for i := range x.memory {
				x.memory[i] = int32(i*7+len(digests))<<8 | x.world.Rank
			}
			if forget {
				clear(x.plans.sets[:])
			}
			turn, before := x.plans.turn, x.plans.sets
			call, places := pick(x.random, calls[:]...), x.random.Perm(slots)
			r := must(x.request(call, places))
			if r.plan.kept && turn == x.plans.turn && before == x.plans.sets {
				repeats++
			}
			if x.random.IntN(6) == 0 { // the same call again, while this one has its plan
				r = must(x.Begin(r))
				x.complete(must(x.request(call, places[2:])))
				must(x.Waitall([]*Request{r}))
			} else {
				x.complete(r)
			}
			digests = append(digests, crc32.ChecksumIEEE(mem.Bytes(mem.Addr(x.memory), 4*len(x.memory))))
		}
	}
	if x.inter != nil {
		must(0, x.CommFree(x.inter))
	}
	return digests, repeats
}

func compareWithFresh(t *testing.T, p *Process, seed int) {
	p.ABI = []string{"openmpi", "mpich"}[seed/2%2]
	run := func(forget bool) ([]uint32, int) {
		return (&repeater{Process: p, random: rand.New(rand.NewPCG(uint64(seed), 3))}).run(forget)
	}
	got, repeats := run(false)
	want, none := run(true)
	assert.Zero(t, none)
	assert.Greater(t, repeats, len(got)/2)
	assert.True(t, slices.Equal(want, got), "seed %d, rank %d", seed, p.world.Rank)
}

func TestRepeatedCallsGiveWhatFreshOnesDo(t *testing.T) {
	for seed, size := range []int{1, 2, 2, 3, 4, 9} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			runJob(t, size, uint64(seed), func(p *Process, _ *Comm) { compareWithFresh(t, p, seed) })
		})
	}
}

// Where ranks alternate among hosts, the algorithms have steps that put blocks in order.
func TestRepeatedCallsAcrossHostsFollowTheirBuffers(t *testing.T) {
	for seed, hosts := range [][]int{inTurn(6, 2), inBlocks(6, 2), inTurn(9, 3)} {
		alarm := firstAlarm(hosts, uint64(seed), func(int) bool { return false }, func(p *Process) { compareWithFresh(t, p, seed) })
		assert.Empty(t, alarm)
	}
}

func TestAPlanOutlastsTheCallsThatDisplaceIt(t *testing.T) {
	runJob(t, 2, 0, func(p *Process, world *Comm) {
		const others = 8 * planWays << planSetBits
		integer, cells, spare := p.Datatypes.Get(std.INT), make([]int32, 2), make([]int32, others)
		displacing := false
		add := must(p.OpCreate(UserFunction{MaxCount: 1, Call: func(in, inout uintptr, _ int64, _ handle.ID) {
			for count := int64(0); displacing && count < others; count++ {
				must(p.Perform(must(p.Allreduce(std.IN_PLACE, mem.Addr(spare), count, integer, p.Ops.Get(std.SUM), p.self))))
			}
			*mem.At[int32](inout) += *mem.At[int32](in)
		}}, false))
		for round := range int32(6) {
			cells[0], displacing = round+world.Rank, round%3 == 1
			must(p.Perform(must(p.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, integer, add, world))))
			assert.Equal(t, 2*round+1, cells[1])
		}
	})
}

func TestRepeatedCallsAreStillChecked(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		must(0, p.CommSetErrhandler(world, p.Errhandlers.Get(std.ERRORS_RETURN)))
		values, pair := make([]int32, 4), must(p.TypeContiguous(datatype.Ordinary, 2, p.Datatypes.Get(std.INT)))
		must(0, p.TypeCommit(pair))
		id := pair.id
		gather := func(send, recv uintptr) int {
			r, err := p.Allgather(&Data{Addr: send, Count: 1, Type: id, Names: &testNames}, &Data{Addr: recv, Count: 1, Type: id, Names: &testNames}, world)
			if err == nil {
				_, err = p.Perform(r)
			}
			return errs.Class(err)
		}
		low, high := mem.Addr(values), mem.Addr(values[2:])
		assert.Equal(t, std.SUCCESS, gather(low, high))
		assert.Equal(t, std.ERR_BUFFER, gather(0, high))
		assert.Equal(t, std.ERR_BUFFER, gather(low, 0))
		assert.Equal(t, std.ERR_BUFFER, gather(low, std.IN_PLACE))
		assert.Equal(t, std.ERR_BUFFER, gather(high, high))
		assert.Equal(t, std.SUCCESS, gather(high, low))
		must(0, p.TypeFree(pair))
		assert.Equal(t, std.ERR_TYPE, gather(high, low))
		runtime.KeepAlive(values)
	})
}

func TestCollectivesAllocateNothing(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		const counts = 1000 // far more than are kept
		values, count := make([]int32, 2*counts), int64(0)
		allreduce := func() *Request {
			count = count%counts + 1
			return must(p.Allreduce(mem.Addr(values), mem.Addr(values[counts:]), count, p.Datatypes.Get(std.INT), p.Ops.Get(std.SUM), world))
		}
		calls := func() {
			must(p.Perform(allreduce()))
			count--
			_, _, err := p.Wait(must(p.Begin(allreduce())))
			must(0, err)
		}
		for range 3 * counts {
			calls()
		}
		assert.Zero(t, testing.AllocsPerRun(counts, calls))
		runtime.KeepAlive(values)
	})
}
