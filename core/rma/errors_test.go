package rma

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/std"
)

func (m *member) refuses(class int, c call) {
	m.t.Helper()
	for _, c.general = range []bool{false, true} {
		_, err := m.try(c)
		m.fails(class, err)
	}
}

func TestAnAccessOutsideTheWindowIsRefused(t *testing.T) {
	const cells = 8
	each(t, []setup{near, far, rdma}, 1, func(t *testing.T, s setup) {
		s.open(t, cells, func(m *member) {
			next := (m.rank + 1) % s.ranks
			m.ok(m.Fence(0))
			for _, op := range []int{0, std.SUM} {
				at := func(cell, count int) call {
					return call{target: next, cell: cell, count: count, origin: filled(count, 9), op: op}
				}
				m.refuses(std.ERR_RMA_RANGE, at(cells, 1))
				m.refuses(std.ERR_RMA_RANGE, at(cells-1, 2))
				m.refuses(std.ERR_RMA_RANGE, at(0, cells+1))
				m.refuses(std.ERR_RMA_RANGE, at(1<<61, 1)) // in bytes, that wraps to 0
				m.refuses(std.ERR_RMA_RANGE, at(math.MaxInt64, 1))
				m.refuses(std.ERR_DISP, at(-1, 1))
			}
			m.refuses(std.ERR_RMA_RANGE, call{target: next, cell: 2, count: 4, strided: true, fetch: true})
			m.refuses(std.ERR_RANK, call{target: s.ranks, count: 1, fetch: true})
			m.put(std.PROC_NULL, cells, 9)
			m.do(call{target: next, cell: 1, count: 4, strided: true, origin: filled(4, 1)}) // it ends on the last cell
			m.ok(m.Fence(0))
			assert.Equal(t, []int64{0, 1, 0, 1, 0, 1, 0, 1}, m.cells)
		})
	})
}

func TestACallOutsideItsEpochIsRefused(t *testing.T) {
	each(t, []setup{near, far}, 1, func(t *testing.T, s setup) {
		s.open(t, 1, func(m *member) {
			next, other, previous := (m.rank+1)%s.ranks, (m.rank+2)%s.ranks, (m.rank+3)%s.ranks
			refused := func(errs ...error) {
				t.Helper()
				for _, err := range errs {
					m.fails(std.ERR_RMA_SYNC, err)
				}
			}
			noAccess := func(rank int) { m.refuses(std.ERR_RMA_SYNC, call{target: rank, count: 1, origin: []int64{9}}) }
			_, waitErr := m.Wait(true)
			refused(waitErr, m.Complete(), m.Unlock(next), m.UnlockAll(), m.Flush(next, false), m.FlushAll(false))
			noAccess(next)

			m.lock(std.LOCK_SHARED, next)
			refused(m.Lock(std.LOCK_SHARED, next, 0), m.LockAll(0), m.Fence(0), m.Start(ranks(), 0), m.Unlock(other), m.Flush(other, false), m.PrepareFree())
			noAccess(other)
			m.ok(m.Unlock(next))
			noAccess(next)

			m.ok(m.LockAll(0))
			refused(m.Lock(std.LOCK_SHARED, next, 0), m.LockAll(0), m.Unlock(next), m.Fence(0))
			m.ok(m.UnlockAll())
			noAccess(next)

			m.ok(m.Post(ranks(int32(previous)), 0))
			m.ok(m.Start(ranks(int32(next)), 0))
			refused(m.Post(ranks(), 0), m.Start(ranks(), 0), m.Fence(0), m.LockAll(0), m.PrepareFree())
			noAccess(other)
			m.ok(m.Complete())
			must(m.Wait(true))
			noAccess(next)

			m.ok(m.Fence(0))
			m.do(call{target: next, count: 1, fetch: true})
			refused(m.Lock(std.LOCK_SHARED, next, 0), m.Post(ranks(), 0), m.PrepareFree())
			m.ok(m.Fence(std.MODE_NOSUCCEED))
			noAccess(next)
			assert.Zero(t, m.cells[0])
		})
	})
}

func TestBadArgumentsOfSynchronisingCalls(t *testing.T) {
	far.open(t, 1, func(m *member) {
		m.fails(std.ERR_LOCKTYPE, m.Lock(-1, 0, 0))
		m.fails(std.ERR_RANK, m.Lock(std.LOCK_SHARED, far.ranks, 0))
		m.fails(std.ERR_ASSERT, m.Lock(std.LOCK_SHARED, 0, std.MODE_NOPUT))
		m.fails(std.ERR_ASSERT, m.Fence(-1))
		m.fails(std.ERR_GROUP, m.Post(ranks(int32(far.ranks)), 0))
		m.fails(std.ERR_RMA_FLAVOR, m.Attach(4096, 8))
		m.ok(m.CheckIdle())
	})
}

func TestAToleratedOpenEpochIsCompletedByFree(t *testing.T) {
	s := far
	s.tolerant = true
	windows := make([][]int64, s.ranks)
	s.open(t, 1, func(m *member) {
		windows[m.rank] = m.cells
		m.lock(std.LOCK_EXCLUSIVE, m.rank^1)
		m.put(m.rank^1, 0, 7)
	})
	assert.Equal(t, [][]int64{{7}, {7}, {7}, {7}}, windows)
}
