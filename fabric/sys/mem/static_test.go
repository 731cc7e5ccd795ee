package mem

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStaticValuesAreZeroAndOnTheirOwnLines(t *testing.T) {
	type value [cacheLine + 1]byte
	for range 2 * staticChunk / len(value{}) {
		v := Static[value]()
		require.Zero(t, *v)
		require.Zero(t, StaticAddr(v)%cacheLine)
		for i := range v {
			v[i] = 0xff
		}
	}
	large := Static[[2 * staticChunk]byte]()
	require.Zero(t, large[len(large)-1])
}
