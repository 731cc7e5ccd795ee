package collective_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	. "dunlin/core/coretest"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/mpi/collective"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A repeater makes a few calls again and again, while their buffers move and their arrays and objects change.
// Every rank draws the same numbers.
type repeater struct {
	*core.Process
	random         *rand.Rand
	comm, inter    *object.Comm
	spaced         *object.Datatype
	user           *object.Op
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
		Must(0, x.Datatypes.TypeFree(x.spaced))
	}
	x.spaced = Must(x.Datatypes.TypeVector(datatype.Ordinary, 2, 1, Pick[int64](x.random, -2, 1, 2, 3), x.Objects.Datatypes.Get(std.INT)))
	Must(0, x.Datatypes.TypeCommit(x.spaced))
}

func (x *repeater) renewOp() {
	if x.user != nil {
		Must(0, x.Collectives.OpFree(x.user))
	}
	factor := x.random.Int32()
	x.user = Must(x.Collectives.OpCreate(object.UserFunction{MaxCount: 1 << 20, Call: func(in, inout uintptr, count int64, _ handle.ID) {
		for i, value := range mem.Slice[int32](in, int(count)) {
			mem.Slice[int32](inout, int(count))[i] += factor * value
		}
	}}, false))
}

func (x *repeater) renewComm() {
	if x.comm != nil {
		Must(0, x.Comms.CommFree(x.comm))
	}
	reordered := Must(x.Comms.CommSplit(x.Objects.World, 0, int(x.Objects.World.Rank)*Pick(x.random, 1, -1)))
	x.comm = Must(x.Topology.CartCreate(reordered, []int{reordered.Size()}, []bool{x.random.IntN(2) == 0}, false))
	Must(0, x.Comms.CommFree(reordered))
}

func (x *repeater) renewArrays() {
	count, order := x.random.Int32N(3), x.random.Perm(len(x.counts))
	for i := range x.counts {
		x.counts[i], x.displs[i] = count, int32(order[i]-1)*2
	}
}

// join makes an intercommunicator of two equal groups, if there is one.
func (x *repeater) join() {
	if parity := int(x.Objects.World.Rank % 2); x.Objects.World.Size()%2 == 0 {
		half := Must(x.Comms.CommSplit(x.Objects.World, parity, 0))
		x.inter = Must(x.Comms.IntercommCreate(half, 0, x.Objects.World.Handle(), 1-parity, 0))
		Must(0, x.Comms.CommFree(half))
	}
}

// request makes a call with its buffers in two slots.
func (x *repeater) request(c repeatedCall, places []int) (*request.Request, error) {
	// The ends of each slot are for negative strides and displacements.
	out, in := mem.Addr(x.memory[places[0]*slotLength+64:]), mem.Addr(x.memory[places[1]*slotLength+64+x.random.IntN(2):])
	comm, integer, o, id := x.comm, x.Objects.Datatypes.Get(std.INT), x.Objects.Ops.Get(std.SUM), handle.ID(std.INT)
	if c.derived {
		id = x.spaced.Handle()
	}
	if c.between && c.kind < interKinds && x.inter != nil {
		switch comm, c.inPlace = x.inter, false; {
		case c.root == int(x.Objects.World.Rank):
			c.root = std.ROOT
		case c.root%2 == int(x.Objects.World.Rank%2):
			c.root = std.PROC_NULL
		default:
			c.root /= 2
		}
	}
	if c.byUser {
		o = x.user
	}
	data := func(at uintptr) *args.Data { return &args.Data{Addr: at, Count: c.count, Type: id, Names: &Names} }
	counts := args.Array{Addr: mem.Addr(x.counts), Width: 4}
	blocks := func(at uintptr) *args.Blocks {
		return &args.Blocks{Addr: at, Counts: counts, Displs: args.Array{Addr: mem.Addr(x.displs), Width: 4}, Type: id, Names: &Names}
	}
	types, bytes := make([]int32, len(x.counts)), make([]int32, len(x.counts))
	defer runtime.KeepAlive([][]int32{types, bytes})
	for i := range types {
		types[i], bytes[i] = int32(id), 20*(x.displs[i]+2)
	}
	typed := func(at uintptr) *args.Blocks {
		return &args.Blocks{Addr: at, Counts: counts, Displs: args.Array{Addr: mem.Addr(bytes), Width: 4}, Types: args.Array{Addr: mem.Addr(types), Width: 4}, Names: &Names}
	}
	share := func(at uintptr) *args.Data {
		return &args.Data{Addr: at, Count: int64(x.counts[0]), Type: id, Names: &Names}
	}
	own, atRoot := out, out
	if c.inPlace {
		if own = std.IN_PLACE; c.root == int(comm.Rank) {
			atRoot = std.IN_PLACE
		}
	}
	return [repeatedKinds]func() (*request.Request, error){
		func() (*request.Request, error) { return x.Collectives.Barrier(comm) },
		func() (*request.Request, error) { return x.Collectives.Bcast(data(in), c.root, comm) },
		func() (*request.Request, error) { return x.Collectives.Gather(data(atRoot), data(in), c.root, comm) },
		func() (*request.Request, error) {
			return x.Collectives.Gatherv(share(atRoot), blocks(in), c.root, comm)
		},
		func() (*request.Request, error) { return x.Collectives.Scatter(data(in), data(atRoot), c.root, comm) },
		func() (*request.Request, error) {
			return x.Collectives.Scatterv(blocks(in), share(atRoot), c.root, comm)
		},
		func() (*request.Request, error) { return x.Collectives.Allgather(data(own), data(in), comm) },
		func() (*request.Request, error) { return x.Collectives.Allgatherv(share(own), blocks(in), comm) },
		func() (*request.Request, error) { return x.Collectives.Alltoall(data(own), data(in), comm) },
		func() (*request.Request, error) { return x.Collectives.Alltoallv(blocks(own), blocks(in), comm) },
		func() (*request.Request, error) { return x.Collectives.Alltoallv(typed(own), typed(in), comm) },
		func() (*request.Request, error) {
			return x.Collectives.Reduce(atRoot, in, c.count, std.INT, o.Handle(), c.root, comm)
		},
		func() (*request.Request, error) { return x.Collectives.Allreduce(own, in, c.count, integer, o, comm) },
		func() (*request.Request, error) {
			return x.Collectives.ReduceScatter(own, in, counts, integer, o, comm)
		},
		func() (*request.Request, error) {
			return x.Collectives.ReduceScatterBlock(own, in, c.count, integer, o, comm)
		},
		func() (*request.Request, error) { return x.Collectives.Scan(own, in, c.count, integer, o, comm) },
		func() (*request.Request, error) { return x.Collectives.Exscan(own, in, c.count, integer, o, comm) },
		func() (*request.Request, error) { return x.Collectives.NeighborAllgather(data(out), data(in), comm) },
		func() (*request.Request, error) { return x.Collectives.NeighborAlltoall(data(out), data(in), comm) },
		func() (*request.Request, error) {
			return x.Collectives.NeighborAlltoallv(blocks(out), blocks(in), comm)
		},
	}[c.kind]()
}

func (x *repeater) complete(r *request.Request) {
	switch x.random.IntN(4) {
	case 0:
		Must(x.Requests.Waitall([]*request.Request{Must(x.Requests.Begin(r))}))
	case 1:
		r = Must(x.Requests.Keep(r))
		Must(0, x.Requests.Start(r))
		Must(x.Requests.Waitall([]*request.Request{r}))
		Must(0, x.Requests.RequestFree(r))
	default:
		Must(x.Requests.Perform(r))
	}
}

// run returns a digest of the memory after each call, and how many calls found a plan.
func (x *repeater) run(forget bool) (digests []uint32, repeats int) {
	size := x.Objects.World.Size()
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
				Pick(x.random, changes...)()
			}
			for i := range x.memory {
				x.memory[i] = int32(i*7+len(digests))<<8 | x.Objects.World.Rank
			}
			if forget {
				x.Collectives.ClearCache()
			}
			hit := x.Collectives.WatchCache()
			call, places := Pick(x.random, calls[:]...), x.random.Perm(slots)
			r := Must(x.request(call, places))
			if hit(r) {
				repeats++
			}
			if x.random.IntN(6) == 0 { // the same call again, while this one has its plan
				r = Must(x.Requests.Begin(r))
				x.complete(Must(x.request(call, places[2:])))
				Must(x.Requests.Waitall([]*request.Request{r}))
			} else {
				x.complete(r)
			}
			digests = append(digests, crc32.ChecksumIEEE(mem.Bytes(mem.Addr(x.memory), 4*len(x.memory))))
		}
	}
	if x.inter != nil {
		Must(0, x.Comms.CommFree(x.inter))
	}
	return digests, repeats
}

func compareWithFresh(t *testing.T, p *core.Process, seed int) {
	p.ABI = []string{"openmpi", "mpich"}[seed/2%2]
	run := func(forget bool) ([]uint32, int) {
		return (&repeater{Process: p, random: rand.New(rand.NewPCG(uint64(seed), 3))}).run(forget)
	}
	got, repeats := run(false)
	want, none := run(true)
	assert.Zero(t, none)
	assert.Greater(t, repeats, len(got)/2)
	assert.True(t, slices.Equal(want, got), "seed %d, rank %d", seed, p.Objects.World.Rank)
}

func TestRepeatedCallsGiveWhatFreshOnesDo(t *testing.T) {
	for seed, size := range []int{1, 2, 2, 3, 4, 9} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			RunJob(t, size, uint64(seed), func(p *core.Process, _ *object.Comm) { compareWithFresh(t, p, seed) })
		})
	}
}

// Where ranks alternate among hosts, the algorithms have steps that put blocks in order.
func TestRepeatedCallsAcrossHostsFollowTheirBuffers(t *testing.T) {
	for seed, hosts := range [][]int{InTurn(6, 2), InBlocks(6, 2), InTurn(9, 3)} {
		alarm := FirstAlarm(hosts, uint64(seed), func(int) bool { return false }, func(p *core.Process) { compareWithFresh(t, p, seed) })
		assert.Empty(t, alarm)
	}
}

func TestAPlanOutlastsTheCallsThatDisplaceIt(t *testing.T) {
	RunJob(t, 2, 0, func(p *core.Process, world *object.Comm) {
		const others = 8 * collective.CacheSize
		integer, cells, other := p.Objects.Datatypes.Get(std.INT), make([]int32, 2), make([]int32, others)
		displacing := false
		add := Must(p.Collectives.OpCreate(object.UserFunction{MaxCount: 1, Call: func(in, inout uintptr, _ int64, _ handle.ID) {
			for count := int64(0); displacing && count < others; count++ {
				Must(p.Requests.Perform(Must(p.Collectives.Allreduce(std.IN_PLACE, mem.Addr(other), count, integer, p.Objects.Ops.Get(std.SUM), p.Objects.Self))))
			}
			*mem.At[int32](inout) += *mem.At[int32](in)
		}}, false))
		for round := range int32(6) {
			cells[0], displacing = round+world.Rank, round%3 == 1
			Must(p.Requests.Perform(Must(p.Collectives.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, integer, add, world))))
			assert.Equal(t, 2*round+1, cells[1])
		}
	})
}

func TestRepeatedCallsAreStillChecked(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		Must(0, p.Errors.CommSetErrhandler(world, p.Objects.Errhandlers.Get(std.ERRORS_RETURN)))
		values, pair := make([]int32, 4), Must(p.Datatypes.TypeContiguous(datatype.Ordinary, 2, p.Objects.Datatypes.Get(std.INT)))
		Must(0, p.Datatypes.TypeCommit(pair))
		id := pair.Handle()
		gather := func(send, recv uintptr) int {
			r, err := p.Collectives.Allgather(&args.Data{Addr: send, Count: 1, Type: id, Names: &Names}, &args.Data{Addr: recv, Count: 1, Type: id, Names: &Names}, world)
			if err == nil {
				_, err = p.Requests.Perform(r)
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
		Must(0, p.Datatypes.TypeFree(pair))
		assert.Equal(t, std.ERR_TYPE, gather(high, low))
		runtime.KeepAlive(values)
	})
}

func TestCollectivesAllocateNothing(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		const counts = 1000 // far more than are kept
		values, count := make([]int32, 2*counts), int64(0)
		allreduce := func() *request.Request {
			count = count%counts + 1
			return Must(p.Collectives.Allreduce(mem.Addr(values), mem.Addr(values[counts:]), count, p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(std.SUM), world))
		}
		calls := func() {
			Must(p.Requests.Perform(allreduce()))
			count--
			_, _, err := p.Requests.Wait(Must(p.Requests.Begin(allreduce())))
			Must(0, err)
		}
		for range 3 * counts {
			calls()
		}
		assert.Zero(t, testing.AllocsPerRun(counts, calls))
		runtime.KeepAlive(values)
	})
}
