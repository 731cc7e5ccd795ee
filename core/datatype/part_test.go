package datatype

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAPartIsThoseBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBuffer(t)
		from := between(t, 0, p.Size(), "from")
		n := between(t, 0, p.Size()-from, "n")
		part, got := p.Part(from, n), make([]byte, n)
		Copy(Bytes(got), part)
		require.Equal(t, p.packed()[from:from+n], got)
		runtime.KeepAlive(p.memory)
		if n == 0 {
			return
		}
		offsets, base, summary := p.offsets[from:from+n], int64(p.Addr), part.RunSummary()
		require.Equal(t, both(base+slices.Min(offsets), base+slices.Max(offsets)+1), both(summary.Low, summary.High))
		ascending := slices.IsSorted(offsets) && len(slices.Compact(slices.Clone(offsets))) == len(offsets)
		require.Equal(t, ascending, summary.Order == Ascending)

		at := between(t, 0, n-1, "at")
		require.EqualValues(t, base+offsets[at], part.AddrOf(at))
		require.Equal(t, part.AddrOf(at), p.AddrOf(from+at))
		if ascending {
			require.Equal(t, at, part.BytesBefore(part.AddrOf(at)))
		}
	})
}

func TestStoredAtItsOwnSizesKeepsTheData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawType(t)
		same := must(s.Stored(func(scalar *Type) (int64, error) { return scalar.size, nil }))
		doubled := must(s.Stored(func(scalar *Type) (int64, error) { return 2 * scalar.size, nil }))
		require.Equal(t, both(s.size, s.elements), both(same.size, same.elements))
		require.Equal(t, both(2*s.size, s.elements), both(doubled.size, doubled.elements))
	})
}
