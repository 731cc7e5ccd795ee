package core

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/check"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// The tags of all but persistent collectives wrap early in every job: see p2p.NearWrap.

// sumOf returns a request that adds up cells[0] into cells[1].
func (p *Process) sumOf(cells []int32, c *Comm) *Request {
	return must(p.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, p.Datatypes.Get(std.INT), p.Ops.Get(std.SUM), c))
}

func TestOldRequestsOutliveATurnOfTheTags(t *testing.T) {
	runJob(t, 3, 0, func(p *Process, world *Comm) {
		kept, unwaited, fresh := []int32{1, 0}, []int32{10, 0}, []int32{100, 0}
		old := []*Request{must(p.Keep(p.sumOf(kept, world))), must(p.Begin(p.sumOf(unwaited, world)))}
		p.engine.Wait(old[1].done)
		// Each half of a turn stops just short of the old requests' place, or of the opposite one.
		for range 2 {
			const calls = 8
			world.CallLog.Skip(check.Blocking, check.BlockingTags/2-calls)
			world.CallLog.Skip(check.Immediate, check.ImmediateTags/2-calls)
			for range calls + 2 {
				kept[1], fresh[1] = 0, 0
				both := []*Request{old[0], nil}
				if world.Rank == 0 { // the two cross, which only their tags sort out
					must(0, p.Start(old[0]))
				}
				if both[1] = must(p.Begin(p.sumOf(fresh, world))); world.Rank != 0 {
					must(0, p.Start(old[0]))
				}
				assert.EqualValues(t, 3, p.sum(world, 1))
				must(p.Waitall(both))
				assert.Equal(t, []int32{3, 300}, []int32{kept[1], fresh[1]})
			}
		}
		must(p.Waitall(old))
		assert.EqualValues(t, 30, unwaited[1])
		assert.NoError(t, p.RequestFree(old[0]))
	})
}

func TestPersistentTagsPassOverThoseInUse(t *testing.T) {
	runJob(t, 3, 0, func(p *Process, world *Comm) {
		kept, fresh := []int32{1, 0}, []int32{100, 0}
		old, freedByOne := must(p.Keep(p.sumOf(kept, world))), must(p.Keep(p.sumOf(kept, world)))
		world.CallLog.Skip(check.Persistent, 298)
		freedByOthers := must(p.Keep(p.sumOf(kept, world)))
		if world.Rank == 0 {
			assert.NoError(t, p.RequestFree(freedByOne))
		} else {
			assert.NoError(t, p.RequestFree(freedByOthers))
		}
		world.CallLog.Skip(check.Persistent, check.PersistentTags-304)
		for range 310 {
			both := []*Request{old, must(p.Keep(p.sumOf(fresh, world)))}
			must(0, firstError(p.Start(both[world.Rank%2]), p.Start(both[1-world.Rank%2])))
			must(p.Waitall(both))
			assert.Equal(t, []int32{3, 300}, []int32{kept[1], fresh[1]})
			assert.NoError(t, p.RequestFree(both[1]))
		}
	})
}

func TestUntaggedCallsComeRoundInSilence(t *testing.T) {
	runJob(t, 3, 0, func(p *Process, world *Comm) {
		counts, displs, all := []int32{1, 1, 1}, []int32{0, 1, 2}, make([]int32, 3)
		blocks := Blocks{Addr: mem.Addr(all), Counts: Array{Addr: mem.Addr(counts), Width: 4}, Displs: Array{Addr: mem.Addr(displs), Width: 4}, Type: std.INT, Names: &testNames}
		own := make([]int32, 1)
		for round := range int32(300) {
			own[0] = round + world.Rank
			must(p.Perform(must(p.Bcast(new(ints(nil)), 0, world))))
			must(p.Perform(must(p.Gatherv(new(ints(own)), &blocks, 0, world))))
			assert.True(t, world.Rank > 0 || all[2] == round+2)
		}
		assert.EqualValues(t, 3, p.sum(world, counts[0]+displs[0]))
	})
}

func TestPartitionedStreamsPassOverThoseInUse(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		const pairs = 4
		out, in := []int32{1, 2, 3, 4}, make([]int32, pairs)
		var sends, receives []*Request
		for i := range pairs {
			sends = append(sends, must(p.PsendInit(Partitions{Data: ints(out[i : i+1]), Number: 1}, 0, 0, world, nil)))
			receives = append(receives, must(p.PrecvInit(Partitions{Data: ints(in[i : i+1]), Number: 1}, 0, 0, world, nil)))
			if i == 0 {
				world.streams.next = math.MaxInt32 / maxPieces
			}
		}
		must(0, firstError(p.Startall(receives), p.Startall(sends)))
		for i := range pairs {
			must(0, p.Pready(0, sends[pairs-1-i]))
		}
		must(p.Waitall(append(sends, receives...)))
		assert.Equal(t, out, in)
	})
}

func TestPartitionedCountMayHaveGarbageInItsUpperHalf(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		data := Partitions{Data: ints(make([]int32, 4)), Number: 2, MayBeInt: true}
		data.Count = 0x7ffe<<32 | 2
		assert.EqualValues(t, 16, must(p.newPartitioned(data, must(world.destination(0, 0, "")), world)).buffer.Size())
		data.Count = 1<<32 | 2 // and may be a count that large, if it can be
		assert.EqualValues(t, 8<<32|16, must(p.newPartitioned(data, must(world.destination(std.PROC_NULL, 0, "")), world)).buffer.Size())
	})
}
