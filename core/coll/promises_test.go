package coll

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/datatype"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/mem"
)

func complete(r p2ptest.Rank, hosts placement, write func(t sched.Team)) {
	var s sched.Schedule
	s.Reset(r.Engine, r.World, 0)
	s.SetLayout(hosts.layout(r))
	write(s.Local())
	s.Start()
	r.Wait(s.Done)
}

func TestAllreduceGivesTheSameBitsEverywhereAndAlways(t *testing.T) {
	// Like rounding, only more so, this shows any change in the order or grouping of operands.
	sensitive := userOperation(true, func(left, right uint64) uint64 { return left*3 + right*right })
	check := func(hosts placement, sizes ...int) {
		const runs = 2
		ranks := len(hosts)
		for _, words := range sizes {
			results := make([][]uint64, runs*ranks)
			for run := range runs {
				p2ptest.Run(ranks, uint64(run), func(r p2ptest.Rank) {
					data := slices.Repeat([]uint64{uint64(r.World.Rank) + 2}, words)
					b := buffer{Addr: mem.Addr(data), Count: int64(words), Type: word}
					complete(r, hosts, func(t sched.Team) { Allreduce(t, b, b, sensitive.Op) })
					results[run*ranks+int(r.World.Rank)] = data
				})
			}
			require.Len(t, slices.CompactFunc(results, slices.Equal), 1, "hosts %v, %d words", hosts, words)
		}
	}
	for ranks := 2; ranks <= mostRanks; ranks++ {
		check(make(placement, ranks), 1, 300, 700)
		check(scattered(ranks, 4, 0), 1)
	}
	check(blocked(3, 2, 4), 5000, 17_000)
	check(cyclic(7, 3), 5000, 17_000)
}

func TestBcastAndScatterOnlyReadTheRootsBuffer(t *testing.T) {
	const bytes, root = 140 << 10, 2
	constant := must(unix.Mmap(-1, 0, bytes, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON))
	defer func() { require.NoError(t, unix.Munmap(constant)) }()
	for _, hosts := range []placement{make(placement, 7), blocked(4, 3), cyclic(7, 2)} {
		p2ptest.Run(7, 0, func(r p2ptest.Rank) {
			fresh := func() []byte {
				if r.World.Rank == root {
					return constant
				}
				return slices.Repeat([]byte{1}, bytes)
			}
			data := fresh()
			complete(r, hosts, func(t sched.Team) { Bcast(t, datatype.Bytes(data), root) })
			assert.Equal(t, constant, data)

			data = fresh()
			block := datatype.Bytes(data[:8])
			complete(r, hosts, func(t sched.Team) { Scatter(t, block, run(block, root, 1), root) })
			assert.Equal(t, constant[:8], data[8*root:][:8])
		})
	}
}

func TestPiecesOfHugeBuffers(t *testing.T) {
	const ranks, count = 500, 1<<59 + 77
	p := evenPieces(sched.Team{Size: ranks}, buffer{Count: count, Type: word}, 0)
	var covered int64
	for rank := range ranks {
		piece := p.of(rank)
		require.Equal(t, uintptr(covered*8), piece.Addr)
		require.Contains(t, []int64{count / ranks, count/ranks + 1}, piece.Count)
		covered += piece.Count
	}
	require.EqualValues(t, count, covered)
}

// Writing a schedule must not touch the buffers either, so here they are at addresses that fault.
func TestWritingAllocatesNothing(t *testing.T) {
	for _, ranks := range []int{2, 7, 40} {
		r := p2ptest.NewRank(p2ptest.Config(sim.New(ranks, 0)[1], ranks, 0), 1)
		var s sched.Schedule
		for _, words := range []int64{1, 300, 20_000} {
			send, recv := buffer{Addr: 8, Count: words, Type: word}, buffer{Addr: 16, Count: words, Type: word}
			list, counts := slices.Repeat([]buffer{recv}, ranks), slices.Repeat([]int64{words}, ranks)
			assert.Zero(t, testing.AllocsPerRun(10, func() {
				s.Reset(r.Engine, r.World, 0)
				writeEverything(&s, send, recv, list, counts)
				s.Clear()
			}), "%d ranks, %d words", ranks, words)
		}
	}
}

func writeEverything(s *sched.Schedule, send, recv buffer, list []buffer, counts []int64) {
	t := s.Local()
	Barrier(t)
	for root := range 2 {
		Bcast(t, recv, root)
		Gather(t, send, recv, root)
		Gatherv(t, send, list, root)
		Scatter(t, send, recv, root)
		Scatterv(t, list, recv, root)
	}
	Allgather(t, send, recv)
	Allgatherv(t, send, list)
	Alltoall(t, send, recv)
	Alltoallv(t, list, list)
	for _, o := range []operation{sum, compose} {
		Reduce(t, send, recv, o.Op, 1)
		Allreduce(t, send, recv, o.Op)
		ReduceScatter(t, run(send, 0, t.Size), recv, counts, o.Op)
		Scan(t, send, recv, o.Op)
		Exscan(t, send, recv, o.Op)
	}
}
