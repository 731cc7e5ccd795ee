package core_test

import (
	"math/bits"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/boot"
	. "dunlin/core/coretest"
	"dunlin/fabric/sim"
	"dunlin/fabric/sys/mem"
)

// A cost is what a step of a job took.
type cost struct {
	Traffic
	kept int // bytes of heap that the average rank has afterwards, and did not have before
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// settledHeap waits until the heap stops falling. An earlier job's goroutines hold its memory until
// they have ended, which can be after the job has.
func settledHeap() int {
	for heap := liveHeap(); ; {
		time.Sleep(100 * time.Millisecond)
		before := heap
		if heap = liveHeap(); heap >= before {
			return heap
		}
	}
}

// lifeOfAJob runs the usual steps of a job, and logs the table that docs/internals/measurements.md quotes.
func lifeOfAJob(t *testing.T, hosts []int) map[string]cost {
	size, costs := len(hosts), map[string]cost{}
	heap := settledHeap()
	c := NewCluster(hosts, sim.Calm(size))
	measure := func(name string, body func(p *core.Process)) {
		sent, before := c.Step(body), heap
		heap = liveHeap()
		costs[name] = cost{sent, (heap - before) / size}
		t.Logf("%5d ranks %-9s messages %6d, between hosts %6d with %9d B; most from a rank %3d, to %2d peers; heap kept per rank %6d B",
			size, name, sent.All.Frames, sent.Crossing.Frames, sent.Crossing.Bytes, sent.MostFrames, sent.MostPeers, costs[name].kept)
	}
	measure("Init", func(p *core.Process) { assert.NoError(t, p.Init()) })
	measure("Barrier", func(p *core.Process) { Must(p.Requests.Perform(Must(p.Collectives.Barrier(p.Objects.World)))) })
	measure("Bcast", func(p *core.Process) {
		value := []int32{p.Objects.World.Rank + 1}
		Must(p.Requests.Perform(Must(p.Collectives.Bcast(Ints(value), 0, p.Objects.World))))
		assert.EqualValues(t, 1, value[0])
	})
	measure("Allreduce", func(p *core.Process) { assert.EqualValues(t, size, Sum(p, p.Objects.World, 1)) })
	measure("Dup", func(p *core.Process) { Must(p.Comms.CommDup(p.Objects.World)) })
	ascending := Placed(size, func(rank int) int { return rank })
	measure("Allgather", func(p *core.Process) {
		own, all := []int{int(p.Objects.World.Rank)}, make([]int, size)
		block := func(values []int) args.Data { return *Ints(mem.Slice[int32](mem.Addr(values), 2)) }
		Must(p.Requests.Perform(Must(p.Collectives.Allgather(new(block(own)), new(block(all)), p.Objects.World))))
		assert.True(t, slices.Equal(ascending, all))
		runtime.KeepAlive(own)
	})
	measure("Split", func(p *core.Process) {
		half := Must(p.Comms.CommSplit(p.Objects.World, int(p.Objects.World.Rank%2), 0))
		assert.Equal(t, p.Objects.World.Rank/2, half.Rank)
		assert.Len(t, half.Remote.IDs, 1)
	})
	c.Step(func(p *core.Process) { assert.NoError(t, p.Finalize()) })
	return costs
}

var smallSteps = []string{"Init", "Barrier", "Bcast", "Allreduce", "Dup"}

// checkTraffic holds a job's steps to logarithmic work for each rank, and for each host.
func checkTraffic(t *testing.T, hosts []int, costs map[string]cost) {
	size, hostCount := len(hosts), slices.Max(hosts)+1
	log := func(n int) int { return bits.Len(uint(n - 1)) }
	assert.Zero(t, costs["Init"].All)
	for _, name := range smallSteps {
		c := costs[name]
		assert.LessOrEqual(t, c.MostFrames, 2*log(size), name)
		assert.LessOrEqual(t, c.Crossing.Frames, hostCount*2*log(hostCount), name)
		assert.LessOrEqual(t, c.Crossing.Bytes, 40*c.Crossing.Frames, name)
	}
	// These messages grow with the job. Flow control answers them, in frames that depend on timing.
	for name, bytesPerRank := range map[string]int{"Allgather": 8, "Split": 12} {
		const headers = 0.1
		assert.LessOrEqual(t, costs[name].MostPeers, 3*log(size), name)
		assert.InEpsilon(t, (hostCount-1)*size*bytesPerRank, costs[name].Crossing.Bytes, headers, name)
	}
}

func TestGrowthWithTheSizeOfTheJob(t *testing.T) {
	run := func(hosts []int) (kept int) {
		costs := lifeOfAJob(t, hosts)
		checkTraffic(t, hosts, costs)
		for _, name := range smallSteps {
			kept += costs[name].kept
		}
		return kept
	}
	const perHost, small, large = 16, 256, 4096
	t.Log("in blocks of 16")
	before, _, after := run(InBlocks(small, perHost)), run(InBlocks(1024, perHost)), run(InBlocks(large, perHost))
	// The engine has a pointer for each process. One more table, even of int32, would show.
	assert.Less(t, after-before, 10*(large-small))

	t.Log("dealt in turn to 64 hosts")
	run(InTurn(1024, 64))
	t.Log("one on each host")
	run(InBlocks(1024, 1))
}

// So many ranks cannot run here, but one of them can start, and write its schedules.
func TestOneRankOfAHundredThousand(t *testing.T) {
	const size, perHost = 100_000, 128
	for name, hosts := range map[string][]int{"in blocks": InBlocks(size, perHost), "in turn": InTurn(size, size/perHost)} {
		p := ClusterRank(boot.InProcessOn(hosts)[0], sim.Calm(size)[0])
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		p.Lock()
		require.NoError(t, p.Init())
		values := []int32{1, 2}
		for _, call := range []string{"Barrier", "Bcast", "Reduce", "Allreduce"} {
			Must(collectiveCalls[call](p, Ints(values[:1]), Ints(values[1:])))
		}
		_, schedule := p.Collectives.NewRequest(p.Objects.World)
		_, err := p.Objects.World.Dup(schedule)
		require.NoError(t, err)
		p.Unlock()
		runtime.ReadMemStats(&after)
		allocated := int(after.TotalAlloc - before.TotalAlloc)
		t.Logf("%s: allocated %d B in %v", name, allocated, time.Since(start))
		assert.Less(t, allocated, 11*size, name)
	}
}
