package rma

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/std"
)

func TestAFenceWaitsForEveryMember(t *testing.T) {
	many := setup{"many", std.WIN_FLAVOR_SHARED, job{ranks: radix + 3, perHost: radix + 3}}
	each(t, append([]setup{many}, setups...), 1, func(t *testing.T, s setup) {
		var entered atomic.Int32
		s.open(t, 1, func(m *member) {
			for late := range s.ranks {
				if m.rank == late {
					m.linger()
				}
				entered.Add(1)
				m.ok(m.Fence(0))
				assert.GreaterOrEqual(t, int(entered.Load()), (late+1)*s.ranks, "rank %d is late", late)
			}
		})
	})
}

// Rank 1 may leave a fence while rank 0 still waits for rank 3's long accumulate. Its get must see that.
func TestTheNextEpochDoesNotOvertakeAFence(t *testing.T) {
	const cells = 2 * piecesCells
	each(t, setups, 4, func(t *testing.T, s setup) {
		s.open(t, cells, func(m *member) {
			m.ok(m.Fence(0))
			for value := int64(1); value <= 3; value++ {
				if m.rank == 3 {
					m.do(call{count: cells, origin: filled(cells, 1), op: std.SUM})
				}
				if m.ok(m.Fence(std.MODE_NOSUCCEED)); m.rank == 1 {
					m.lock(std.LOCK_SHARED, 0)
					assert.Equal(t, value, m.load(0, cells-1))
					m.ok(m.Unlock(0))
				}
				m.ok(m.Fence(0))
			}
		})
	})
}

func TestAccessesWaitForThePost(t *testing.T) {
	each(t, setups, 2, func(t *testing.T, s setup) {
		var started atomic.Int64
		s.open(t, 1, func(m *member) {
			for value := int64(1); value <= 4; value++ {
				switch m.rank {
				case 3:
					m.ok(m.Start(ranks(0), 0)) // it must not wait
					started.Store(value)
					m.do(call{count: 1, origin: []int64{value}, general: value%2 == 0})
					m.ok(m.Complete())
				case 0:
					m.until(func() bool { return started.Load() == value })
					m.linger()
					assert.Equal(t, value-1, m.cells[0])
					m.ok(m.Post(ranks(3), 0))
					must(m.Wait(true))
					assert.Equal(t, value, m.cells[0])
				}
			}
		})
	})
}

func TestAnExposureEpochLastsUntilEveryOriginCompletes(t *testing.T) {
	each(t, setups, 2, func(t *testing.T, s setup) {
		s.open(t, 1, func(m *member) {
			if m.rank == 0 {
				m.ok(m.Post(ranks(1, 2, 3), 0))
			}
			for origin := 1; origin < s.ranks; origin++ {
				if m.rank == 0 {
					m.linger()
					assert.False(t, must(m.Wait(false)), "before rank %d", origin)
				}
				if m.barrier(); m.rank == origin {
					m.ok(m.Start(ranks(0), 0))
					m.do(call{count: 1, origin: []int64{1}, op: std.SUM})
					m.ok(m.Complete())
				}
				m.barrier()
			}
			if m.rank == 0 {
				assert.True(t, must(m.Wait(true)))
				assert.EqualValues(t, 3, m.cells[0])
			}
		})
	})
}
