package rma

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/std"
)

// The ways to lock one target.
const (
	exclusively = iota
	sharing
	withAll
)

// holdAs returns the call that ends the epoch.
func (m *member) holdAs(way, rank int) (unlock func()) {
	if way == withAll {
		m.ok(m.LockAll(0))
		m.load(rank, 0)
		return func() { m.ok(m.UnlockAll()) }
	}
	m.hold([]int{exclusively: std.LOCK_EXCLUSIVE, sharing: std.LOCK_SHARED}[way], rank)
	return func() { m.ok(m.Unlock(rank)) }
}

func TestALockKeepsOutTheOnesThatConflict(t *testing.T) {
	each(t, []setup{near, far, mixed, rdma}, 1, func(t *testing.T, s setup) {
		var inside atomic.Int32
		s.open(t, 1, func(m *member) {
			// In the mixed setup, these are a near and a far origin in both orders, and the target itself.
			for _, pair := range [][2]int{{1, 3}, {3, 1}, {0, 3}, {3, 0}} {
				for _, ways := range [][2]int{{exclusively, exclusively}, {exclusively, sharing}, {exclusively, withAll}, {sharing, exclusively}, {withAll, exclusively}} {
					var unlock func()
					if m.rank == pair[0] {
						unlock = m.holdAs(ways[0], 0)
						inside.Add(1)
					}
					switch m.barrier(); m.rank {
					case pair[0]:
						m.linger()
						inside.Add(-1)
						unlock()
					case pair[1]:
						unlock = m.holdAs(ways[1], 0)
						assert.Zero(t, inside.Load(), "ranks %v, ways %v", pair, ways)
						unlock()
					}
					m.barrier()
				}
			}
		})
	})
}

func TestSharedLocksAreHeldTogether(t *testing.T) {
	each(t, setups, 1, func(t *testing.T, s setup) {
		var inside atomic.Int32
		s.open(t, 1, func(m *member) {
			unlock := m.holdAs(sharing+m.rank%2, 0)
			inside.Add(1)
			m.barrier()
			assert.EqualValues(t, s.ranks, inside.Load())
			unlock()
		})
	})
}

// Writers count up the first and last cell with a get and a put that is too long for a batch.
func TestLocksUnderContention(t *testing.T) {
	const rounds = 60
	each(t, setups, 4, func(t *testing.T, s setup) {
		var writes atomic.Int64
		s.open(t, separateCells, func(m *member) {
			random := rand.New(rand.NewPCG(s.seed, uint64(m.rank)))
			for range rounds {
				way := min(random.IntN(6), withAll) // mostly that, so that the bias comes and goes
				unlock := m.holdAs(way, 0)
				first, last := m.load(0, 0), m.load(0, separateCells-1)
				assert.Equal(t, [2]int64{writes.Load(), writes.Load()}, [2]int64{first, last}, "rank %d", m.rank)
				if way == exclusively {
					m.put(0, 0, filled(separateCells, writes.Add(1))...)
				}
				unlock()
			}
		})
	})
}

// Without the wake-up, a waiter that has gone to sleep would get the lock only at its next timeout.
func TestAReleaseWakesTheRanksThatWatch(t *testing.T) {
	var step atomic.Int32
	near.open(t, 1, func(m *member) {
		switch c := m.targets[0].control; m.rank {
		case 1:
			m.lock(std.LOCK_SHARED, 0)
			m.until(func() bool { return step.Load() == 1 })
			m.ok(m.Unlock(0))
			assert.Zero(t, c.waiters[0].Load())
		case 2:
			m.linger()
			m.watch(c)
			step.Store(1)
			m.awaitFrame()
			step.Store(2)
		}
		m.until(func() bool { return step.Load() == 2 || t.Failed() })
	})
}

func TestAReaderPassesAWriterWhereStrictOrderWouldDeadlock(t *testing.T) {
	each(t, []setup{near, far, mixed}, 2, func(t *testing.T, s setup) {
		var readers atomic.Int32
		s.open(t, 1, func(m *member) {
			// Ranks 0 and 1 read their own windows and then each other's. Ranks 2 and 3 queue to write in between.
			if m.rank < 2 {
				m.hold(std.LOCK_SHARED, m.rank)
			}
			if m.barrier(); m.rank >= 2 {
				m.hold(std.LOCK_EXCLUSIVE, m.rank-2)
				assert.EqualValues(t, 2, readers.Load())
				m.ok(m.Unlock(m.rank - 2))
				return
			}
			m.until(func() bool { return m.own.afterFirstWriter.Load() != 0 })
			m.linger()
			m.hold(std.LOCK_SHARED, 1-m.rank)
			readers.Add(1)
			m.until(func() bool { return readers.Load() == 2 })
			m.ok(m.Unlock(0))
			m.ok(m.Unlock(1))
		})
	})
}

func TestAFarLockIsTakenBeforeTheNextIsAskedFor(t *testing.T) {
	each(t, []setup{far}, 2, func(t *testing.T, s setup) {
		s.open(t, 1, func(m *member) {
			if m.rank == 1 {
				m.lock(std.LOCK_EXCLUSIVE, 0)
				m.lock(std.LOCK_EXCLUSIVE, 2)
			}
			m.barrier()
			assert.Equal(t, m.rank == 0, m.own.requests.Load() == oneWriter, "rank %d", m.rank)
			if m.barrier(); m.rank == 1 {
				m.ok(m.Unlock(0))
				m.ok(m.Unlock(2))
			}
			m.barrier()
			assert.Equal(t, m.own.requests.Load(), m.own.completions.Load())
		})
	})
}

func TestLockAllUsesItsFlagUntilAWriterComesAndAgainAfterwards(t *testing.T) {
	near.open(t, 1, func(m *member) {
		if m.rank != 0 {
			return
		}
		takesLocks := func() bool {
			before := m.targets[1].control.requests.Load()
			m.holdAs(withAll, 1)()
			return m.targets[1].control.requests.Load() != before
		}
		for range 2 {
			assert.False(t, takesLocks())
			m.holdAs(exclusively, 2)()
			for range restoreAfter {
				assert.True(t, takesLocks())
			}
		}
	})
}

func TestAWriterWaitsForEveryFlag(t *testing.T) {
	for reader := range near.ranks - 1 {
		var inside atomic.Bool
		near.open(t, 1, func(m *member) {
			if m.rank == reader {
				m.ok(m.LockAll(0))
				inside.Store(m.lockedByFlag)
				assert.True(t, inside.Load())
			}
			switch m.barrier(); m.rank {
			case reader:
				m.until(func() bool { return m.bias.state.Load() != biased })
				m.linger()
				inside.Store(false)
				m.ok(m.UnlockAll())
			case near.ranks - 1:
				defer m.holdAs(exclusively, 0)()
				assert.False(t, inside.Load(), "rank %d's flag", reader)
			}
		})
	}
}

func TestAFlushCompletesAtTheTarget(t *testing.T) {
	each(t, setups, 4, func(t *testing.T, s setup) {
		var flushed, seen atomic.Int64
		lengths := []int{1, separateCells, piecesCells, 1, separateCells, piecesCells}
		s.open(t, piecesCells, func(m *member) {
			m.ok(m.LockAll(0))
			for i, length := range lengths {
				value := int64(i + 1)
				switch m.rank {
				case 3:
					m.do(call{count: length, origin: filled(length, value), op: std.REPLACE * (length / piecesCells)})
					if i < len(lengths)/2 {
						m.ok(m.Flush(0, false))
					} else {
						m.ok(m.Flush(0, true))
						m.ok(m.FlushAll(false))
					}
					flushed.Store(value)
					m.until(func() bool { return seen.Load() == value })
				case 0: // it makes no progress between the origin's return and its own load
					m.until(func() bool { return flushed.Load() == value })
					assert.Equal(t, value, m.cells[length-1], "%d cells", length)
					seen.Store(value)
				}
			}
			m.ok(m.UnlockAll())
		})
	})
}
