package rma

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/check"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestAttachmentsAgreeWithAListOfRegions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &Window{Flavor: std.WIN_FLAVOR_DYNAMIC, Tolerate: func(_ *check.Mistake, refusal error) error { return refusal }}
		var regions []region
		draw := func(t *rapid.T) region {
			start := uintptr(rapid.IntRange(1, 24).Draw(t, "start"))
			return region{start, start + uintptr(rapid.IntRange(1, 8).Draw(t, "size"))}
		}
		overlaps := func(r region) bool {
			return slices.ContainsFunc(regions, func(s region) bool { return r.start < s.end && s.start < r.end })
		}
		t.Repeat(map[string]func(*rapid.T){
			"attach": func(t *rapid.T) {
				r := draw(t)
				err := w.Attach(r.start, int64(r.end-r.start))
				if require.Equal(t, overlaps(r), err != nil); err == nil {
					regions = append(regions, r)
				}
			},
			"detach": func(t *rapid.T) {
				start, before := draw(t).start, len(regions)
				regions = slices.DeleteFunc(regions, func(r region) bool { return r.start == start })
				require.Equal(t, len(regions) < before, w.Detach(start) == nil)
			},
			"access": func(t *rapid.T) {
				r, want := draw(t), true
				for at := r.start; at < r.end; at++ {
					want = want && overlaps(region{at, at + 1})
				}
				require.Equal(t, want, w.attached(r.start, int64(r.end-r.start)))
			},
		})
	})
}

func TestEmptyAndToleratedAttachmentsCanBeDetached(t *testing.T) {
	w := &Window{Flavor: std.WIN_FLAVOR_DYNAMIC, Tolerate: func(*check.Mistake, error) error { return nil }}
	for _, r := range []region{{100, 110}, {100, 100}, {105, 120}} {
		require.NoError(t, w.Attach(r.start, int64(r.end-r.start)))
	}
	require.NoError(t, w.Detach(100)) // the empty one
	assert.True(t, w.attached(100, 20))
	assert.False(t, w.attached(100, 21))
	require.NoError(t, w.Detach(105))
	assert.True(t, w.attached(100, 10))
	assert.False(t, w.attached(100, 11))
}

// attachOnly replaces the rank's one attachment by some spans of it.
func (m *member) attachOnly(spans ...span) {
	m.ok(m.Detach(mem.Addr(m.cells)))
	for _, s := range spans {
		m.ok(m.Attach(mem.Addr(m.cells[s.first:]), 8*int64(s.length)))
	}
	m.barrier()
}

func TestATargetRefusesWhatItHasNotAttached(t *testing.T) {
	const cells = piecesCells + 1
	each(t, []setup{dynamic}, 2, func(t *testing.T, s setup) {
		s.open(t, cells, func(m *member) {
			copy(m.cells, filled(cells, 5))
			m.attachOnly(span{0, cells - 1})
			next, wanted := (m.rank+1)%s.ranks, int64(5)
			m.ok(m.LockAll(0))
			for _, count := range []int{2, separateCells, piecesCells} {
				nines := filled(count, 9)
				for _, c := range []call{{origin: nines}, {origin: nines, general: true}, {fetch: true}, {origin: nines, op: std.SUM, fetch: true}} {
					c.target, c.cell, c.count = next, cells-count, count // one cell too far
					result := m.do(c)
					sum := m.do(call{target: next, count: 1, origin: []int64{1}, op: std.SUM, fetch: true})
					m.fails(std.ERR_RMA_RANGE, m.Flush(next, false))
					assert.NotContains(t, result, int64(5))
					assert.Equal(t, wanted, sum[0], "the access after a refused one")
					wanted++
					m.ok(m.Flush(next, false))
				}
			}
			m.refuses(std.ERR_RMA_RANGE, call{target: m.rank, cell: cells - 1, count: 1, fetch: true})
			m.ok(m.UnlockAll())
			m.barrier()
			assert.True(t, slices.Equal(filled(cells-1, 5), m.cells[1:]), "rank %d", m.rank)
		})
	})
}

func TestEachCallThatEndsAnEpochReportsARefusal(t *testing.T) {
	each(t, []setup{dynamic}, 2, func(t *testing.T, s setup) {
		s.open(t, 2, func(m *member) {
			m.attachOnly(span{0, 1})
			peer := m.rank ^ 1
			m.lock(std.LOCK_SHARED, peer)
			m.put(peer, 1, 9)
			m.fails(std.ERR_RMA_RANGE, m.Unlock(peer))

			m.ok(m.Fence(0))
			m.put(peer, 1, 9)
			m.fails(std.ERR_RMA_RANGE, m.Fence(0))

			m.ok(m.Post(ranks(int32(peer)), 0))
			m.ok(m.Start(ranks(int32(peer)), 0))
			m.put(peer, 1, 9)
			m.fails(std.ERR_RMA_RANGE, m.Complete())
			must(m.Wait(true))
			assert.Zero(t, m.cells[1])
		})
	})
}

func TestADatatypeMaySkipWhatIsNotAttached(t *testing.T) {
	dynamic.open(t, 5, func(m *member) {
		m.attachOnly(span{0, 1}, span{2, 1}, span{3, 2})
		m.ok(m.Fence(0))
		m.do(call{target: m.rank ^ 1, count: 2, strided: true, origin: []int64{1, 2}})
		m.ok(m.Fence(0))
		m.do(call{target: m.rank ^ 1, cell: 2, count: 3, origin: []int64{1, 4, 5}, op: std.SUM}) // across two regions
		m.ok(m.Fence(0))
		assert.Equal(t, []int64{1, 0, 3, 4, 5}, m.cells)
	})
}
