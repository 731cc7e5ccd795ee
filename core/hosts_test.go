package core

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/std"
	"dunlin/fabric/sim"
)

// A collectiveCall makes a request on the world. Each buffer has room for a block for every rank.
type collectiveCall func(p *Process, send, recv *Data) (*Request, error)

const someRoot = 5

var collectiveCalls = map[string]collectiveCall{
	"Barrier":   func(p *Process, _, _ *Data) (*Request, error) { return p.Barrier(p.world) },
	"Bcast":     func(p *Process, send, _ *Data) (*Request, error) { return p.Bcast(send, someRoot, p.world) },
	"Gather":    func(p *Process, send, recv *Data) (*Request, error) { return p.Gather(send, recv, someRoot, p.world) },
	"Scatter":   func(p *Process, send, recv *Data) (*Request, error) { return p.Scatter(send, recv, someRoot, p.world) },
	"Allgather": func(p *Process, send, recv *Data) (*Request, error) { return p.Allgather(send, recv, p.world) },
	"Alltoall":  func(p *Process, send, recv *Data) (*Request, error) { return p.Alltoall(send, recv, p.world) },
	"Reduce": func(p *Process, send, recv *Data) (*Request, error) {
		return p.Reduce(send.Addr, recv.Addr, send.Count, std.INT, std.SUM, someRoot, p.world)
	},
	"Allreduce": func(p *Process, send, recv *Data) (*Request, error) {
		return p.Allreduce(send.Addr, recv.Addr, send.Count, p.Datatypes.Get(std.INT), p.Ops.Get(std.SUM), p.world)
	},
	"ReduceScatter": func(p *Process, send, recv *Data) (*Request, error) {
		return p.ReduceScatterBlock(send.Addr, recv.Addr, send.Count, p.Datatypes.Get(std.INT), p.Ops.Get(std.SUM), p.world)
	},
}

// collective runs one with blocks of the given size.
func (c *cluster) collective(name string, bytes int) traffic {
	room := bytes / 4
	if !slices.Contains([]string{"Bcast", "Reduce", "Allreduce"}, name) {
		room *= len(c.ranks)
	}
	return c.step(func(p *Process) {
		send, recv := make([]int32, room), make([]int32, room)
		must(p.Perform(must(collectiveCalls[name](p, new(ints(send[:bytes/4])), new(ints(recv[:bytes/4]))))))
		runtime.KeepAlive(send)
		runtime.KeepAlive(recv)
	})
}

func TestWhatCrossesBetweenHosts(t *testing.T) {
	const ranks, hosts, large = 16, 4, 256 << 10
	for name, layout := range map[string][]int{
		"blocks":    inBlocks(ranks, ranks/hosts),
		"cyclic":    inTurn(ranks, hosts),
		"uneven":    {0, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3},
		"scattered": {0, 1, 1, 2, 0, 3, 2, 2, 1, 3, 0, 0, 2, 1, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, layout, sim.Calm(ranks))
			// Small data makes one message between the root's host and each other, or between each two.
			for _, name := range []string{"Bcast", "Reduce", "Gather", "Scatter"} {
				assert.Equal(t, hosts-1, c.collective(name, 8).crossing.Frames, name)
			}
			for _, name := range []string{"Barrier", "Allreduce", "Allgather", "ReduceScatter", "Alltoall"} {
				assert.Equal(t, hosts*(hosts-1), c.collective(name, 8).crossing.Frames, name)
			}

			// Large data crosses as if each host were one rank.
			crosses := func(name string, bytes, want int) traffic {
				const headers = 0.03
				sent := c.collective(name, bytes)
				assert.InEpsilon(t, want, sent.crossing.Bytes, headers, "%s of %d bytes", name, bytes)
				return sent
			}
			crosses("Bcast", large, (hosts-1)*large)
			// Reducing a piece on each host, and collecting those at the root's.
			crosses("Reduce", large, (hosts-1)*large+(hosts-1)*large/hosts)
			sent := crosses("Allreduce", large, 2*(hosts-1)*large)
			assert.Less(t, sent.mostCrossingBytes, sent.crossing.Bytes/hosts*6/10, "several ranks share a host's part")
			for _, block := range []int{4 << 10, 16 << 10} {
				crosses("Allgather", block, (hosts-1)*ranks*block)
				crosses("ReduceScatter", block, (hosts-1)*ranks*block)
			}
		})
	}
}

func TestCommunicatorWithinAHostSendsToEveryRank(t *testing.T) {
	const ranks, perHost = 12, 4
	c := startCluster(t, inTurn(ranks, ranks/perHost), sim.Calm(ranks))
	local := make([]*Comm, ranks)
	c.step(func(p *Process) { local[p.world.Rank] = must(p.CommSplitType(p.world, std.COMM_TYPE_SHARED, 0, nil)) })
	sent := c.step(func(p *Process) { assert.EqualValues(t, perHost, p.sum(local[p.world.Rank], 1)) })
	assert.Equal(t, ranks*(perHost-1), sent.all.Frames)
	assert.Zero(t, sent.crossing)
}

func TestPermutedCommunicatorsOnRandomLayouts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 5 + random.IntN(16)
		keys, colors := random.Perm(size), placed(size, func(int) int { return random.IntN(2) })
		c := startCluster(t, placed(size, func(int) int { return random.IntN(4) }), sim.New(size, seed))
		c.step(func(p *Process) {
			own := p.world.Rank
			var members []int32
			for rank, color := range colors {
				if color == colors[own] {
					members = append(members, int32(rank))
				}
			}
			slices.SortFunc(members, func(a, b int32) int { return keys[a] - keys[b] })
			split := must(p.CommSplit(p.world, colors[own], keys[own]))
			for _, comm := range []*Comm{split, must(p.CommCreateGroup(p.world, must(p.CommGroup(split)), 0))} {
				// One of each form is in flight at once.
				mine, got := []int32{own}, make([]int32, 2*len(members))
				gather := func(into []int32) *Request { return must(p.Allgather(new(ints(mine)), new(ints(into[:1])), comm)) }
				persistent := must(p.Keep(gather(got)))
				requests := []*Request{must(p.Begin(gather(got[len(members):]))), persistent}
				assert.NoError(t, p.Start(persistent))
				assert.EqualValues(t, len(members), p.sum(comm, 1))
				must(p.Waitall(requests))
				assert.Equal(t, slices.Repeat(members, 2), got)
				runtime.KeepAlive(mine)
			}
		})
	}
}

func TestLargeDuplicatesWorkWhetherOrNotTheIdsAgree(t *testing.T) {
	const ranks = 150
	c := startCluster(t, inBlocks(ranks, 16), sim.New(ranks, 0))
	c.step(func(p *Process) {
		agreeing, first, err := p.CommIdup(p.world)
		assert.NoError(t, err)
		if p.world.Rank == ranks-3 {
			must(p.CommDup(p.self))
		}
		differing, second, err := p.CommIdup(p.world)
		assert.NoError(t, err)
		must(p.Waitall([]*Request{first, second}))
		assert.Len(t, agreeing.Remote.IDs, 1)
		assert.Len(t, differing.Remote.IDs, ranks)
		assert.EqualValues(t, ranks, p.sum(agreeing, 1))
		assert.EqualValues(t, ranks, p.sum(differing, 1))
	})
}
