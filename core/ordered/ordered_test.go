package ordered

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAMapAgreesWithALargeOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want largeMap[int, int]
		got, other := new(Map[int, int]), new(Map[int, int])
		for step, change := range rapid.SliceOfN(rapid.IntRange(-short, 3*short), 0, 200).Draw(t, "keys, negative to delete") {
			switch old, _ := want.Get(-change); {
			case change > 0:
				require.Equal(t, want.Set(change, step), got.Set(change, step))
			case change < 0:
				value, deleted := got.Delete(-change)
				require.Equal(t, []any{old, want.Delete(-change)}, []any{value, deleted})
			default:
				other.Assign(got)
				got, other = other, got
			}
		}
		n := 0
		for key, value := range got.All {
			wanted, _ := want.Get(key)
			require.Equal(t, [...]int{want.Key(n), want.Key(n), wanted}, [...]int{key, got.Key(n), value})
			n++
		}
		require.Equal(t, [...]int{want.Len(), want.Len()}, [...]int{n, got.Len()})
	})
}
