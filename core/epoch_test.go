package core

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/handle"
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
				runJob(t, size, uint64(seed), func(p *Process, world *Comm) {
					w, memory, bases := p.openWindow(flavor, 2)
					random, everyone := rand.New(rand.NewPCG(uint64(seed), uint64(world.Rank))), must(p.WinGetGroup(w))
					next, previous := (int(world.Rank)+1)%size, (int(world.Rank)+size-1)%size
					cells, element := make([]int32, 2), p.Datatypes.Get(std.INT)
					access := func(epoch int32) error {
						dawdle(random)
						cells[0] = epoch
						return firstError(p.Put(new(ints(cells[:1])), next, bases[next]+4*int64(epoch%2), 1, element, w),
							p.Get(new(ints(cells[1:])), previous, bases[previous]+4*int64(1-epoch%2), 1, element, w))
					}
					must(0, p.WinFence(0, w))
					for epoch := int32(1); epoch <= 40; epoch++ {
						if epoch <= 25 {
							must(0, firstError(access(epoch), p.WinFence(0, w)))
						} else {
							dawdle(random)
							must(0, firstError(p.WinPost(everyone, 0, w), p.WinStart(everyone, 0, w), access(epoch), p.WinComplete(w), p.WinWait(w)))
						}
						assert.Equal(t, epoch, memory[epoch%2], "the put")
						assert.Equal(t, epoch-1, cells[1], "the get")
					}
					assert.NoError(t, p.WinFree(w))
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
		runJob(t, size, seed, func(p *Process, world *Comm) {
			w, _, _ := p.openWindow(std.WIN_FLAVOR_SHARED, 1)
			random := rand.New(rand.NewPCG(seed, uint64(world.Rank)))
			for range 400 {
				target := random.IntN(size)
				if random.IntN(10<<seed) == 0 {
					must(0, p.WinLock(std.LOCK_EXCLUSIVE, target, 0, w))
					assert.EqualValues(t, writer, holders[target].Add(writer))
					dawdle(random)
					holders[target].Add(-writer)
					must(0, p.WinUnlock(target, w))
					continue
				}
				must(0, p.WinLockAll(0, w))
				assert.Less(t, holders[target].Add(1), int32(writer))
				dawdle(random)
				holders[target].Add(-1)
				must(0, p.WinUnlockAll(w))
			}
			assert.NoError(t, p.WinFree(w))
		})
	}
}

func TestNearEpochsAllocateNothing(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, _ *Comm) {
		w, memory, _ := p.openWindow(std.WIN_FLAVOR_SHARED, 4)
		cells, everyone := []int32{1, 0, 0}, must(p.WinGetGroup(w))
		origin, result := ints(cells[:1]), ints(cells[1:2])
		element, sum := p.Datatypes.Get(std.INT), p.Ops.Get(handle.ID(std.SUM))
		access := func() error {
			_, _, err := p.Wait(must(p.Rget(&result, 0, 4, 1, element, w)))
			return firstError(err, p.Put(&origin, 0, 0, 1, element, w), p.Accumulate(&origin, 0, 8, 1, element, sum, w),
				p.FetchAndOp(origin.Addr, result.Addr, element, 0, 8, sum, w), p.CompareAndSwap(origin.Addr, mem.Addr(cells[2:]), result.Addr, element, 0, 12, w))
		}
		const runs = 20
		assert.Zero(t, testing.AllocsPerRun(runs-1, func() {
			must(0, firstError(p.WinFence(0, w), access(), p.WinFence(std.MODE_NOSUCCEED, w),
				p.WinPost(everyone, 0, w), p.WinStart(everyone, 0, w), access(), p.WinComplete(w), p.WinWait(w),
				p.WinLock(std.LOCK_EXCLUSIVE, 0, 0, w), access(), p.WinFlush(0, w), p.WinUnlock(0, w),
				p.WinLockAll(0, w), access(), p.WinFlushAll(w), p.WinSync(w), p.WinUnlockAll(w)))
		}))
		assert.Equal(t, []int32{1, 0, runs * 4 * 2, 1}, memory)
		assert.NoError(t, p.WinFree(w))
	})
}
