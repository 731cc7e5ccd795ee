package core_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	. "dunlin/core/coretest"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sim"
)

// A collectiveCall makes a request on the world. Each buffer has room for a block for every rank.
type collectiveCall func(p *core.Process, send, recv *args.Data) (*request.Request, error)

const someRoot = 5

var collectiveCalls = map[string]collectiveCall{
	"Barrier": func(p *core.Process, _, _ *args.Data) (*request.Request, error) {
		return p.Collectives.Barrier(p.Objects.World)
	},
	"Bcast": func(p *core.Process, send, _ *args.Data) (*request.Request, error) {
		return p.Collectives.Bcast(send, someRoot, p.Objects.World)
	},
	"Gather": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Gather(send, recv, someRoot, p.Objects.World)
	},
	"Scatter": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Scatter(send, recv, someRoot, p.Objects.World)
	},
	"Allgather": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Allgather(send, recv, p.Objects.World)
	},
	"Alltoall": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Alltoall(send, recv, p.Objects.World)
	},
	"Reduce": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Reduce(send.Addr, recv.Addr, send.Count, std.INT, std.SUM, someRoot, p.Objects.World)
	},
	"Allreduce": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.Allreduce(send.Addr, recv.Addr, send.Count, p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(std.SUM), p.Objects.World)
	},
	"ReduceScatter": func(p *core.Process, send, recv *args.Data) (*request.Request, error) {
		return p.Collectives.ReduceScatterBlock(send.Addr, recv.Addr, send.Count, p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(std.SUM), p.Objects.World)
	},
}

// collective runs one with blocks of the given size.
func runCollective(c *Cluster, name string, bytes int) Traffic {
	room := bytes / 4
	if !slices.Contains([]string{"Bcast", "Reduce", "Allreduce"}, name) {
		room *= len(c.Ranks)
	}
	return c.Step(func(p *core.Process) {
		send, recv := make([]int32, room), make([]int32, room)
		Must(p.Requests.Perform(Must(collectiveCalls[name](p, Ints(send[:bytes/4]), Ints(recv[:bytes/4])))))
		runtime.KeepAlive(send)
		runtime.KeepAlive(recv)
	})
}

func TestWhatCrossesBetweenHosts(t *testing.T) {
	const ranks, hosts, large = 16, 4, 256 << 10
	for name, layout := range map[string][]int{
		"blocks":    InBlocks(ranks, ranks/hosts),
		"cyclic":    InTurn(ranks, hosts),
		"uneven":    {0, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3},
		"scattered": {0, 1, 1, 2, 0, 3, 2, 2, 1, 3, 0, 0, 2, 1, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c := StartCluster(t, layout, sim.Calm(ranks))
			// Small data makes one message between the root's host and each other, or between each two.
			for _, name := range []string{"Bcast", "Reduce", "Gather", "Scatter"} {
				assert.Equal(t, hosts-1, runCollective(c, name, 8).Crossing.Frames, name)
			}
			for _, name := range []string{"Barrier", "Allreduce", "Allgather", "ReduceScatter", "Alltoall"} {
				assert.Equal(t, hosts*(hosts-1), runCollective(c, name, 8).Crossing.Frames, name)
			}

			// Large data crosses as if each host were one rank.
			crosses := func(name string, bytes, want int) Traffic {
				const headers = 0.03
				sent := runCollective(c, name, bytes)
				assert.InEpsilon(t, want, sent.Crossing.Bytes, headers, "%s of %d bytes", name, bytes)
				return sent
			}
			crosses("Bcast", large, (hosts-1)*large)
			// Reducing a piece on each host, and collecting those at the root's.
			crosses("Reduce", large, (hosts-1)*large+(hosts-1)*large/hosts)
			sent := crosses("Allreduce", large, 2*(hosts-1)*large)
			assert.Less(t, sent.MostCrossingBytes, sent.Crossing.Bytes/hosts*6/10, "several ranks share a host's part")
			for _, block := range []int{4 << 10, 16 << 10} {
				crosses("Allgather", block, (hosts-1)*ranks*block)
				crosses("ReduceScatter", block, (hosts-1)*ranks*block)
			}
		})
	}
}

func TestCommunicatorWithinAHostSendsToEveryRank(t *testing.T) {
	const ranks, perHost = 12, 4
	c := StartCluster(t, InTurn(ranks, ranks/perHost), sim.Calm(ranks))
	local := make([]*object.Comm, ranks)
	c.Step(func(p *core.Process) {
		local[p.Objects.World.Rank] = Must(p.Comms.CommSplitType(p.Objects.World, std.COMM_TYPE_SHARED, 0, nil))
	})
	sent := c.Step(func(p *core.Process) { assert.EqualValues(t, perHost, Sum(p, local[p.Objects.World.Rank], 1)) })
	assert.Equal(t, ranks*(perHost-1), sent.All.Frames)
	assert.Zero(t, sent.Crossing)
}

func TestPermutedCommunicatorsOnRandomLayouts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 5 + random.IntN(16)
		keys, colors := random.Perm(size), Placed(size, func(int) int { return random.IntN(2) })
		c := StartCluster(t, Placed(size, func(int) int { return random.IntN(4) }), sim.New(size, seed))
		c.Step(func(p *core.Process) {
			own := p.Objects.World.Rank
			var members []int32
			for rank, color := range colors {
				if color == colors[own] {
					members = append(members, int32(rank))
				}
			}
			slices.SortFunc(members, func(a, b int32) int { return keys[a] - keys[b] })
			split := Must(p.Comms.CommSplit(p.Objects.World, colors[own], keys[own]))
			for _, comm := range []*object.Comm{split, Must(p.Comms.CommCreateGroup(p.Objects.World, Must(p.Comms.CommGroup(split)), 0))} {
				// One of each form is in flight at once.
				mine, got := []int32{own}, make([]int32, 2*len(members))
				gather := func(into []int32) *request.Request {
					return Must(p.Collectives.Allgather(Ints(mine), Ints(into[:1]), comm))
				}
				persistent := Must(p.Requests.Keep(gather(got)))
				requests := []*request.Request{Must(p.Requests.Begin(gather(got[len(members):]))), persistent}
				assert.NoError(t, p.Requests.Start(persistent))
				assert.EqualValues(t, len(members), Sum(p, comm, 1))
				Must(p.Requests.Waitall(requests))
				assert.Equal(t, slices.Repeat(members, 2), got)
				runtime.KeepAlive(mine)
			}
		})
	}
}

func TestLargeDuplicatesWorkWhetherOrNotTheIdsAgree(t *testing.T) {
	const ranks = 150
	c := StartCluster(t, InBlocks(ranks, 16), sim.New(ranks, 0))
	c.Step(func(p *core.Process) {
		agreeing, first, err := p.Comms.CommIdup(p.Objects.World)
		assert.NoError(t, err)
		if p.Objects.World.Rank == ranks-3 {
			Must(p.Comms.CommDup(p.Objects.Self))
		}
		differing, second, err := p.Comms.CommIdup(p.Objects.World)
		assert.NoError(t, err)
		Must(p.Requests.Waitall([]*request.Request{first, second}))
		assert.Len(t, agreeing.Remote.IDs, 1)
		assert.Len(t, differing.Remote.IDs, ranks)
		assert.EqualValues(t, ranks, Sum(p, agreeing, 1))
		assert.EqualValues(t, ranks, Sum(p, differing, 1))
	})
}
