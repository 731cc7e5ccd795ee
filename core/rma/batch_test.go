package rma

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

var twoFar = setup{"far", std.WIN_FLAVOR_CREATE, job{ranks: 2, perHost: 1}}

// batchProperty sends any accesses in one batch. They overlap, so the outcome also shows their order.
func batchProperty(test *testing.T) func(*rapid.T) {
	const cells = 24
	return func(t *rapid.T) {
		choose := chooser(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") })
		want, got := make([]int64, cells), make([]int64, cells)
		var calls []call
		var wantResults, gotResults [][]int64
		for range 1 + choose(20) {
			c := choose.call(want, span{0, cells}, choose(2) == 0)
			calls, wantResults = append(calls, c), append(wantResults, c.model(want))
		}
		s, batches := twoFar, 0
		s.flavor, s.seed = []int{std.WIN_FLAVOR_CREATE, std.WIN_FLAVOR_DYNAMIC}[choose(2)], uint64(choose(16))
		s.open(test, cells, func(m *member) {
			if m.rank == 1 {
				m.lock(std.LOCK_EXCLUSIVE, 0)
				for _, c := range calls {
					gotResults = append(gotResults, m.do(c))
				}
				batches = m.link(0).inFlight
				m.ok(m.Unlock(0))
			}
			if m.barrier(); m.rank == 0 {
				copy(got, m.cells)
			}
		})
		require.Zero(t, batches, "sent before the unlock")
		require.Equal(t, wantResults, gotResults)
		require.Equal(t, want, got)
	}
}

func TestABatchIsCarriedOutInOrder(t *testing.T) { rapid.Check(t, batchProperty(t)) }

// A target trusts its origins' addresses, so the fuzzer chooses the accesses and not the batch's bytes.
func FuzzBatch(f *testing.F) {
	f.Add(slices.Repeat([]byte("a seed with enough bytes for some accesses"), 200))
	f.Fuzz(func(t *testing.T, choices []byte) { rapid.MakeFuzz(batchProperty(t))(t, choices) })
}

func TestABatchWithOneAtomicOperationIsHalfACacheLine(t *testing.T) {
	values := make([]int64, 2)
	add := SimpleAccess{Origin: mem.Addr(values), Result: mem.Addr(values[1:]), Count: 1, Type: cellType, Op: op.Predefined(std.SUM)}
	assert.LessOrEqual(t, len(add.appendTo(make([]byte, headerSize), 1<<40)), 32, "the rest is for the envelope")
}

func TestATruncatedBatchIsNotCarriedOut(t *testing.T) {
	twoFar.open(t, 4, func(m *member) {
		origin := []int64{1, 2}
		strided := must(new(datatype.Type).AsVector(datatype.Ordinary, 2, 1, 2, cellType).Build())
		a := Access{Target: datatype.Buffer{Count: 1, Type: strided}, Origin: datatype.Buffer{Addr: mem.Addr(origin), Count: 2, Type: cellType}}
		wire := a.appendTo(make([]byte, headerSize))
		s := &server{link: m.link(1 - m.rank)}
		for end := headerSize + 1; end < len(wire); end++ {
			assert.Panics(t, func() { s.execute(wire[:end]) }, "%d bytes", end)
		}
		assert.Equal(t, []int64{0, 0, 0, 0}, m.cells)
		s.execute(wire)
		assert.Equal(t, []int64{origin[0], 0, origin[1], 0}, m.cells)
	})
}

func TestAnOriginKeepsBoundedWorkForATarget(t *testing.T) {
	const cells, sums = 1000, 8 * maxInFlight
	twoFar.open(t, cells, func(m *member) {
		m.ok(m.LockAll(0))
		for i := 0; i < sums && m.rank == 1; i++ {
			m.do(call{count: cells, origin: filled(cells, 1), op: std.SUM, fetch: i%2 == 0})
			l := m.link(0)
			assert.Less(t, l.inFlight, maxInFlight)
			assert.True(t, l.batch == nil || len(l.batch.wire) < fullBatch && l.batch.reply < fullBatch)
		}
		m.ok(m.UnlockAll())
		if m.barrier(); m.rank == 0 {
			assert.Equal(t, filled(cells, sums), m.cells)
		}
	})
}

// A target that is out of credit polls while it sends a long reply. The next batch may arrive then, and its
// short reply must not go first: the origin pairs replies with batches by their order alone.
func TestAShortReplyDoesNotOvertakeALongOne(t *testing.T) {
	const cells = inlineLimit / 8
	each(t, []setup{twoFar}, 16, func(t *testing.T, s setup) {
		s.open(t, cells, func(m *member) {
			copy(m.cells, filled(cells, 5))
			m.barrier()
			m.ok(m.LockAll(0))
			var results [][]int64
			for i := 0; i < 200 && m.rank == 1; i++ {
				results = append(results, m.do(call{count: []int{cells, 1}[i%2], fetch: true, completion: new(Completion)}))
			}
			m.ok(m.UnlockAll())
			for _, result := range results {
				assert.Equal(t, filled(len(result), 5), result)
			}
		})
	})
}
