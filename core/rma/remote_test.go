package rma

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/std"
)

func TestOnlyContiguousPutsAndGetsUnderAHeldLockGoByRDMA(t *testing.T) {
	rdma.open(t, 4, func(m *member) {
		peer := m.rank ^ 1
		byRDMA := func(c call) bool {
			before := m.adapter.moves
			c.target, c.count = peer, 2
			m.do(c)
			m.ok(m.Flush(peer, false))
			return m.adapter.moves > before
		}
		m.lock(std.LOCK_EXCLUSIVE, peer)
		assert.False(t, byRDMA(call{origin: []int64{1, 1}}), "the access that asks for the lock")
		assert.True(t, byRDMA(call{origin: []int64{2, 2}}))
		assert.True(t, byRDMA(call{fetch: true}))
		assert.False(t, byRDMA(call{origin: []int64{3, 3}, strided: true}))
		assert.False(t, byRDMA(call{origin: []int64{4, 4}, op: std.SUM}))
		m.ok(m.Unlock(peer))
		m.barrier()
		assert.Equal(t, []int64{7, 6, 3, 0}, m.cells)
	})
}
