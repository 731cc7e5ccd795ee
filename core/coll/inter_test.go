package coll

import (
	"sync/atomic"
	"testing"

	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// splitWorld turns the world into an intercommunicator between its first ranks and the rest,
// and returns this rank's side.
func splitWorld(r p2ptest.Rank, first int) (side int) {
	all, ids := r.World.Local.Group.Members(), r.World.Local.IDs
	sides := []p2p.Members{{Group: group.New(all[:first]), IDs: ids}, {Group: group.New(all[first:]), IDs: ids}}
	if int(r.World.Rank) >= first {
		side, r.World.Rank = 1, r.World.Rank-int32(first)
	}
	r.World.Local, r.World.Remote = sides[side], sides[1-side]
	return side
}

func (c *trial) fromRemote(rank int) content { return c.fromGroup(1-c.group, rank) }

// rooted has the last rank of one group or the other be the root.
func rooted(atRoot, atOthers, atBystanders func(c *trial, root int)) scenario {
	return func(c *trial) {
		switch {
		case c.inPlace == (c.group == 0):
			atOthers(c, c.Remote().Size-1)
		case c.Rank == c.Size-1:
			atRoot(c, std.ROOT)
		default:
			atBystanders(c, std.PROC_NULL)
		}
	}
}

func (c *trial) remoteBlocks(block func(rank int) buffer) (list []buffer) {
	for rank := range c.Remote().Size {
		list = append(list, block(rank))
	}
	return list
}

func (c *trial) gatheredRemote(block func(rank int) content) buffer {
	return firstBlock(c.output(c.Remote().Size*c.words, c.joined(block)), c.Remote().Size)
}

func (c *trial) gatheredRemoteUnevenly() []buffer {
	return c.remoteBlocks(func(rank int) buffer { return c.output(c.uneven(rank, 0), c.fromRemote(rank)) })
}

func (c *trial) row() buffer {
	return firstBlock(c.input(c.Remote().Size*c.words, c.from(c.Rank)), c.Remote().Size)
}

func (c *trial) remoteResult(first, words int) buffer {
	return c.arrayIn(c.shared, words, nil, c.reduced(1-c.group, c.Remote().Size).skip(first))
}

var none buffer

var interScenarios = map[string]scenario{
	"Bcast": rooted(
		func(c *trial, root int) { InterBcast(c.Schedule, c.input(c.words, c.from(c.Rank)), root) },
		func(c *trial, root int) { InterBcast(c.Schedule, c.output(c.words, c.fromRemote(root)), root) },
		func(c *trial, root int) { InterBcast(c.Schedule, none, root) }),
	"Gather": rooted(
		func(c *trial, root int) { InterGather(c.Schedule, none, c.gatheredRemote(c.fromRemote), root) },
		func(c *trial, root int) { InterGather(c.Schedule, c.input(c.words, c.from(c.Rank)), none, root) },
		func(c *trial, root int) { InterGather(c.Schedule, none, none, root) }),
	"Gatherv": rooted(
		func(c *trial, root int) { InterGatherv(c.Schedule, none, c.gatheredRemoteUnevenly(), root) },
		func(c *trial, root int) {
			InterGatherv(c.Schedule, c.input(c.uneven(c.Rank, 0), c.from(c.Rank)), nil, root)
		},
		func(c *trial, root int) { InterGatherv(c.Schedule, none, nil, root) }),
	"Scatter": rooted(
		func(c *trial, root int) { InterScatter(c.Schedule, c.row(), none, root) },
		func(c *trial, root int) {
			InterScatter(c.Schedule, none, c.output(c.words, c.fromRemote(root).skip(c.Rank*c.words)), root)
		},
		func(c *trial, root int) { InterScatter(c.Schedule, none, none, root) }),
	"Scatterv": rooted(
		func(c *trial, root int) {
			sends := c.remoteBlocks(func(rank int) buffer { return c.input(c.uneven(rank, 0), c.fromRemote(rank)) })
			InterScatterv(c.Schedule, sends, none, root)
		},
		func(c *trial, root int) {
			InterScatterv(c.Schedule, nil, c.output(c.uneven(c.Rank, 0), c.from(c.Rank)), root)
		},
		func(c *trial, root int) { InterScatterv(c.Schedule, nil, none, root) }),
	"Reduce": rooted(
		func(c *trial, root int) { InterReduce(c.Schedule, none, c.remoteResult(0, c.words), c.op.Op, root) },
		func(c *trial, root int) { InterReduce(c.Schedule, c.operand(c.words), none, c.op.Op, root) },
		func(c *trial, root int) { InterReduce(c.Schedule, none, none, nil, root) }),
	"Allgather": func(c *trial) {
		sent := c.words
		if c.inPlace { // stands for data that flows one way only
			sent, c.words = c.group*c.words, (1-c.group)*c.words
		}
		InterAllgather(c.Schedule, c.input(sent, c.from(c.Rank)), c.gatheredRemote(c.fromRemote))
	},
	"Allgatherv": func(c *trial) {
		InterAllgatherv(c.Schedule, c.input(c.uneven(c.Rank, 0), c.from(c.Rank)), c.gatheredRemoteUnevenly())
	},
	"Alltoall": func(c *trial) {
		column := func(rank int) content { return c.fromRemote(rank).skip(c.Rank * c.words) }
		InterAlltoall(c.Schedule, c.row(), c.gatheredRemote(column))
	},
	"Alltoallv": func(c *trial) {
		sends := c.remoteBlocks(func(to int) buffer { return c.input(c.uneven(c.Rank, to), c.from(c.Rank).skip(to)) })
		recvs := c.remoteBlocks(func(from int) buffer { return c.output(c.uneven(from, c.Rank), c.fromRemote(from).skip(c.Rank)) })
		InterAlltoallv(c.Schedule, sends, recvs)
	},
	"Allreduce": func(c *trial) {
		InterAllreduce(c.Schedule, c.operand(c.words), c.remoteResult(0, c.words), c.op.Op)
	},
	"ReduceScatter": func(c *trial) {
		words := c.words * c.Remote().Size // so that both groups have the same total
		counts, first, total := c.shares(func(int) int { return words })
		InterReduceScatter(c.Schedule, c.operand(total), c.remoteResult(first, words), counts, c.op.Op)
	},
}

var interShapes = [][2]int{{1, 1}, {1, 4}, {3, 2}, {5, 9}, {18, 3}}

func TestIntercommunicators(t *testing.T) {
	for name, scenario := range interScenarios {
		t.Run(name, func(t *testing.T) {
			for i, shape := range interShapes {
				seed := uint64(i + len(name))
				ranks := shape[0] + shape[1]
				for _, hosts := range []placement{make(placement, ranks), scattered(ranks, 3, seed)} {
					p2ptest.Run(ranks, seed, func(r p2ptest.Rank) {
						play(t, r, hosts, splitWorld(r, shape[0]), seed, []int{0, 2, 130}, func(c *trial) {
							c.root = 0 // uneven depends on it, and must agree between the groups
							scenario(c)
						})
					})
				}
			}
		})
	}
}

// testBarrier has each rank in turn arrive only after it has given the others time to leave.
func testBarrier(t *testing.T, hosts placement, prepare func(p2ptest.Rank), barrier func(*sched.Schedule)) {
	ranks := len(hosts)
	arrived := make([]atomic.Int32, ranks)
	p2ptest.Run(ranks, uint64(ranks), func(r p2ptest.Rank) {
		rank := int(r.World.Rank)
		prepare(r)
		var s sched.Schedule
		s.Reset(r.Engine, r.World, 0)
		s.SetLayout(hosts.layout(r))
		barrier(&s)
		for late := range ranks {
			for i := 0; rank == late && i < 50; i++ {
				r.Test(func() bool { return false })
			}
			arrived[late].Add(1)
			s.Start()
			r.Wait(s.Done)
			if n := int(arrived[late].Load()); n != ranks {
				t.Errorf("rank %d left when %d of %d ranks had arrived", rank, n, ranks)
			}
		}
	})
}

func TestBarrier(t *testing.T) {
	for ranks := 1; ranks <= mostRanks; ranks++ {
		for _, hosts := range []placement{make(placement, ranks), scattered(ranks, 4, 0)} {
			testBarrier(t, hosts, func(p2ptest.Rank) {}, func(s *sched.Schedule) { Barrier(s.Local()) })
		}
	}
	for _, shape := range interShapes {
		ranks := shape[0] + shape[1]
		for _, hosts := range []placement{make(placement, ranks), scattered(ranks, 3, 0)} {
			testBarrier(t, hosts, func(r p2ptest.Rank) { splitWorld(r, shape[0]) }, InterBarrier)
		}
	}
}
