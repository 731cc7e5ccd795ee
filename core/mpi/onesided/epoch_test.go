package onesided_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func dawdle(random *rand.Rand) {
	for range random.IntN(1 << random.IntN(6)) {
		runtime.Gosched()
	}
}

// Each epoch gets what a third rank put in the one before, with nothing else to keep the ranks in step.
func TestActiveEpochsFollowEachOther(t *testing.T) {
	for seed, size := range []int{2, 3, 3, 4, 8, 9, 11} {
		for flavor := std.WIN_FLAVOR_CREATE; flavor <= std.WIN_FLAVOR_SHARED; flavor++ {
			t.Run(fmt.Sprint("seed ", seed, " flavor ", flavor), func(t *testing.T) {
				RunJob(t, size, uint64(seed), func(p *core.Process, world *object.Comm) {
					w, memory, bases := openWindow(p, flavor, 2)
					random, everyone := rand.New(rand.NewPCG(uint64(seed), uint64(world.Rank))), Must(p.OneSided.WinGetGroup(w))
					next, previous := (int(world.Rank)+1)%size, (int(world.Rank)+size-1)%size
					cells, element := make([]int32, 2), p.Objects.Datatypes.Get(std.INT)
					access := func(epoch int32) error {
						dawdle(random)
						cells[0] = epoch
						return errs.First(p.OneSided.Put(Ints(cells[:1]), next, bases[next]+4*int64(epoch%2), 1, element, w),
							p.OneSided.Get(Ints(cells[1:]), previous, bases[previous]+4*int64(1-epoch%2), 1, element, w))
					}
					Must(0, p.OneSided.WinFence(0, w))
					for epoch := int32(1); epoch <= 40; epoch++ {
						if epoch <= 25 {
							Must(0, errs.First(access(epoch), p.OneSided.WinFence(0, w)))
						} else {
							dawdle(random)
							Must(0, errs.First(p.OneSided.WinPost(everyone, 0, w), p.OneSided.WinStart(everyone, 0, w), access(epoch), p.OneSided.WinComplete(w), p.OneSided.WinWait(w)))
						}
						assert.Equal(t, epoch, memory[epoch%2], "the put")
						assert.Equal(t, epoch-1, cells[1], "the get")
					}
					assert.NoError(t, p.OneSided.WinFree(w))
				})
			})
		}
	}
}

// Writers are rare enough for the readers to restore the bias between them.
func TestLockAllExcludesWriters(t *testing.T) {
	const size, writer = 4, 1000
	for seed := range uint64(4) {
		var holders [size]atomic.Int32
		RunJob(t, size, seed, func(p *core.Process, world *object.Comm) {
			w, _, _ := openWindow(p, std.WIN_FLAVOR_SHARED, 1)
			random := rand.New(rand.NewPCG(seed, uint64(world.Rank)))
			for range 400 {
				target := random.IntN(size)
				if random.IntN(10<<seed) == 0 {
					Must(0, p.OneSided.WinLock(std.LOCK_EXCLUSIVE, target, 0, w))
					assert.EqualValues(t, writer, holders[target].Add(writer))
					dawdle(random)
					holders[target].Add(-writer)
					Must(0, p.OneSided.WinUnlock(target, w))
					continue
				}
				Must(0, p.OneSided.WinLockAll(0, w))
				assert.Less(t, holders[target].Add(1), int32(writer))
				dawdle(random)
				holders[target].Add(-1)
				Must(0, p.OneSided.WinUnlockAll(w))
			}
			assert.NoError(t, p.OneSided.WinFree(w))
		})
	}
}

func TestNearEpochsAllocateNothing(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, _ *object.Comm) {
		w, memory, _ := openWindow(p, std.WIN_FLAVOR_SHARED, 4)
		cells, everyone := []int32{1, 0, 0}, Must(p.OneSided.WinGetGroup(w))
		origin, result := Ints(cells[:1]), Ints(cells[1:2])
		element, sum := p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(handle.ID(std.SUM))
		access := func() error {
			_, _, err := p.Requests.Wait(Must(p.OneSided.Rget(result, 0, 4, 1, element, w)))
			return errs.First(err, p.OneSided.Put(origin, 0, 0, 1, element, w), p.OneSided.Accumulate(origin, 0, 8, 1, element, sum, w),
				p.OneSided.FetchAndOp(origin.Addr, result.Addr, element, 0, 8, sum, w), p.OneSided.CompareAndSwap(origin.Addr, mem.Addr(cells[2:]), result.Addr, element, 0, 12, w))
		}
		const runs = 20
		assert.Zero(t, testing.AllocsPerRun(runs-1, func() {
			Must(0, errs.First(p.OneSided.WinFence(0, w), access(), p.OneSided.WinFence(std.MODE_NOSUCCEED, w),
				p.OneSided.WinPost(everyone, 0, w), p.OneSided.WinStart(everyone, 0, w), access(), p.OneSided.WinComplete(w), p.OneSided.WinWait(w),
				p.OneSided.WinLock(std.LOCK_EXCLUSIVE, 0, 0, w), access(), p.OneSided.WinFlush(0, w), p.OneSided.WinUnlock(0, w),
				p.OneSided.WinLockAll(0, w), access(), p.OneSided.WinFlushAll(w), p.OneSided.WinSync(w), p.OneSided.WinUnlockAll(w)))
		}))
		assert.Equal(t, []int32{1, 0, runs * 4 * 2, 1}, memory)
		assert.NoError(t, p.OneSided.WinFree(w))
	})
}
