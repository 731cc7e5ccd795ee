package ordered

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAgainstAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m largeMap[int, int]
		keys, values := []int{}, map[int]int{}
		for step, change := range rapid.SliceOfN(rapid.IntRange(-100, 200), 0, 600).Draw(t, "keys, negative to delete") {
			if i := slices.Index(keys, max(change, -change)); change < 0 {
				require.Equal(t, i >= 0, m.Delete(-change))
				keys = slices.DeleteFunc(keys, func(key int) bool { return key == -change })
			} else {
				require.Equal(t, i < 0, m.Set(change, step))
				if values[change] = step; i < 0 {
					keys = append(keys, change)
				}
			}
		}
		require.Equal(t, len(keys), m.Len())
		n := 0
		for key, value := range m.All {
			require.Equal(t, [...]int{keys[n], keys[n], values[key]}, [...]int{key, m.Key(n), value})
			n++
		}
		require.Equal(t, len(keys), n)
	})
}

func TestAllSkipsWhatItsCallerDeletes(t *testing.T) {
	var m largeMap[string, int]
	for i, key := range []string{"a", "b", "c"} {
		m.Set(key, i)
	}
	var seen []string
	for key := range m.All {
		seen = append(seen, key)
		m.Delete("b")
		m.Set("d", 3)
	}
	require.Equal(t, []string{"a", "c"}, seen)
}
