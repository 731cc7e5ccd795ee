package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/check"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// The tags of all but persistent collectives wrap early in every job: see p2p.NearWrap.

// sumOf returns a request that adds up cells[0] into cells[1].
func sumOf(p *core.Process, cells []int32, c *object.Comm) *request.Request {
	return Must(p.Collectives.Allreduce(mem.Addr(cells), mem.Addr(cells[1:]), 1, p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(std.SUM), c))
}

func TestOldRequestsOutliveATurnOfTheTags(t *testing.T) {
	RunJob(t, 3, 0, func(p *core.Process, world *object.Comm) {
		kept, unwaited, fresh := []int32{1, 0}, []int32{10, 0}, []int32{100, 0}
		old := []*request.Request{Must(p.Requests.Keep(sumOf(p, kept, world))), Must(p.Requests.Begin(sumOf(p, unwaited, world)))}
		p.Engine.Wait(old[1].Operation().Done)
		// Each half of a turn stops just short of the old requests' place, or of the opposite one.
		for range 2 {
			const calls = 8
			world.CallLog.Skip(check.Blocking, check.BlockingTags/2-calls)
			world.CallLog.Skip(check.Immediate, check.ImmediateTags/2-calls)
			for range calls + 2 {
				kept[1], fresh[1] = 0, 0
				both := []*request.Request{old[0], nil}
				if world.Rank == 0 { // the two cross, which only their tags sort out
					Must(0, p.Requests.Start(old[0]))
				}
				if both[1] = Must(p.Requests.Begin(sumOf(p, fresh, world))); world.Rank != 0 {
					Must(0, p.Requests.Start(old[0]))
				}
				assert.EqualValues(t, 3, Sum(p, world, 1))
				Must(p.Requests.Waitall(both))
				assert.Equal(t, []int32{3, 300}, []int32{kept[1], fresh[1]})
			}
		}
		Must(p.Requests.Waitall(old))
		assert.EqualValues(t, 30, unwaited[1])
		assert.NoError(t, p.Requests.RequestFree(old[0]))
	})
}

func TestPersistentTagsPassOverThoseInUse(t *testing.T) {
	RunJob(t, 3, 0, func(p *core.Process, world *object.Comm) {
		kept, fresh := []int32{1, 0}, []int32{100, 0}
		old, freedByOne := Must(p.Requests.Keep(sumOf(p, kept, world))), Must(p.Requests.Keep(sumOf(p, kept, world)))
		world.CallLog.Skip(check.Persistent, 298)
		freedByOthers := Must(p.Requests.Keep(sumOf(p, kept, world)))
		if world.Rank == 0 {
			assert.NoError(t, p.Requests.RequestFree(freedByOne))
		} else {
			assert.NoError(t, p.Requests.RequestFree(freedByOthers))
		}
		world.CallLog.Skip(check.Persistent, check.PersistentTags-304)
		for range 310 {
			both := []*request.Request{old, Must(p.Requests.Keep(sumOf(p, fresh, world)))}
			Must(0, errs.First(p.Requests.Start(both[world.Rank%2]), p.Requests.Start(both[1-world.Rank%2])))
			Must(p.Requests.Waitall(both))
			assert.Equal(t, []int32{3, 300}, []int32{kept[1], fresh[1]})
			assert.NoError(t, p.Requests.RequestFree(both[1]))
		}
	})
}

func TestUntaggedCallsComeRoundInSilence(t *testing.T) {
	RunJob(t, 3, 0, func(p *core.Process, world *object.Comm) {
		counts, displs, all := []int32{1, 1, 1}, []int32{0, 1, 2}, make([]int32, 3)
		blocks := args.Blocks{Addr: mem.Addr(all), Counts: args.Array{Addr: mem.Addr(counts), Width: 4}, Displs: args.Array{Addr: mem.Addr(displs), Width: 4}, Type: std.INT, Names: &Names}
		own := make([]int32, 1)
		for round := range int32(300) {
			own[0] = round + world.Rank
			Must(p.Requests.Perform(Must(p.Collectives.Bcast(Ints(nil), 0, world))))
			Must(p.Requests.Perform(Must(p.Collectives.Gatherv(Ints(own), &blocks, 0, world))))
			assert.True(t, world.Rank > 0 || all[2] == round+2)
		}
		assert.EqualValues(t, 3, Sum(p, world, counts[0]+displs[0]))
	})
}
