package rma

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// Rank 1 holds rank 0's latch, as if it had lost its processor in the middle of an accumulate.
func TestEveryKindOfAccumulateWaitsForTheLatch(t *testing.T) {
	one := []int64{1}
	calls := map[string]call{
		"one cell":     {count: 1, origin: one, op: std.SUM},
		"fetch and op": {count: 1, origin: one, op: std.SUM, fetch: true},
		"swap":         {count: 1, origin: one, compare: []int64{0}, op: std.REPLACE, fetch: true},
		"general swap": {count: 1, origin: one, compare: []int64{0}, op: std.REPLACE, fetch: true, general: true},
		"strided":      {count: 2, origin: filled(2, 1), op: std.SUM, strided: true},
		"in pieces":    {count: piecesCells, origin: filled(piecesCells, 1), op: std.SUM},
	}
	for name, c := range calls {
		for _, origin := range []int{2, 3} { // near and far
			mixed.open(t, piecesCells, func(m *member) {
				m.ok(m.LockAll(0))
				if m.rank == 1 {
					m.targets[0].control.latch()
				}
				switch m.barrier(); m.rank {
				case origin:
					m.do(c)
				case 1:
					m.until(func() bool { return m.targets[0].control.requests.Load() >= uint64(origin+1)*oneReader })
					m.linger()
					time.Sleep(10 * time.Millisecond)
					assert.Zero(t, *mem.At[int64](m.targets[0].Base), "%s from rank %d", name, origin)
					m.targets[0].control.unlatch()
				}
				m.ok(m.UnlockAll())
				if m.barrier(); m.rank == 0 {
					assert.EqualValues(t, 1, m.cells[0], "%s from rank %d", name, origin)
				}
			})
		}
	}
}

func TestFetchAndAddGivesEachValueOnceAndInOrder(t *testing.T) {
	const rounds = 300
	each(t, setups, 2, func(t *testing.T, s setup) {
		s.open(t, 2, func(m *member) {
			var results [][]int64
			m.ok(m.LockAll(0))
			for i := range rounds {
				count := 1 + i%2
				results = append(results, m.do(call{count: count, origin: filled(count, 1), op: std.SUM, fetch: true, general: i%3 == 0}))
				if i%50 == 0 {
					m.ok(m.Flush(0, true))
				}
			}
			m.ok(m.UnlockAll())
			var own [rounds]int64
			for i := range own {
				own[i] = results[i][0]
			}
			assert.True(t, slices.IsSorted(own[:]), "rank %d", m.rank)
			var all []int64
			for _, theirs := range allgather(m.process, own) {
				all = append(all, theirs[:]...)
			}
			slices.Sort(all)
			assert.Equal(t, [3]int64{0, int64(len(all) - 1), int64(len(all))}, [3]int64{all[0], all[len(all)-1], int64(len(slices.Compact(all)))})
		})
	})
}

// An MPI_LONG_INT packs to 12 bytes, which do not divide a batch.
func TestPiecesEndBetweenElements(t *testing.T) {
	const pairs = piecesCells
	each(t, []setup{far}, 2, func(t *testing.T, s setup) {
		s.open(t, 2*pairs, func(m *member) {
			origin, result := make([]int64, 2*pairs), make([]int64, 2*pairs)
			want, was := make([]int64, 2*pairs), make([]int64, 2*pairs)
			for i := 0; i < 2*pairs; i += 2 {
				origin[i], origin[i+1] = int64(i%7), 1
				was[i], was[i+1] = 3, 2
				if copy(want[i:], was[i:i+2]); origin[i] >= 3 {
					copy(want[i:], origin[i:i+2])
				}
			}
			copy(m.cells, was)
			buffer := func(cells []int64) datatype.Buffer {
				return datatype.Buffer{Addr: mem.Addr(cells), Count: pairs, Type: datatype.Predefined(std.LONG_INT)}
			}
			m.ok(m.Fence(0))
			m.ok(m.Issue(&Access{Rank: m.rank ^ 1, Target: buffer(nil), Origin: buffer(origin), Result: buffer(result), Op: op.Predefined(std.MAXLOC)}))
			m.ok(m.Fence(0))
			assert.True(t, slices.Equal(was, result), "rank %d's result", m.rank)
			assert.True(t, slices.Equal(want, m.cells), "rank %d's window", m.rank)
			m.kept = append(m.kept, origin)
		})
	})
}
