package mem

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPoolBlocksAreAlignedAndApart(t *testing.T) {
	var pool Pool
	var live [][]byte
	random := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		if i := random.IntN(40); i < len(live) {
			pool.Put(live[i])
			live = slices.Delete(live, i, i+1)
			continue
		}
		n := random.IntN(1 << random.IntN(18))
		block := pool.Get(n)
		require.Len(t, block, n)
		require.Equal(t, footprint(n), cap(block))
		require.Zero(t, Addr(block)%16)
		require.False(t, slices.ContainsFunc(live, func(other []byte) bool { return Addr(other) == Addr(block) }))
		live = append(live, block)
	}
}

func TestWarmPoolAllocatesNothing(t *testing.T) {
	var pool Pool
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for _, n := range []int{0, 1, 64, 65, 1 << 20} {
			a, b := pool.Get(n), pool.Get(n)
			pool.Put(a)
			pool.Put(b)
		}
	}))
}

func TestPoolKeepsOnlySoMuch(t *testing.T) {
	var pool Pool
	const huge, large = 1<<largestClass + 1, poolLimit / 3
	block := pool.Get(huge)
	require.Equal(t, huge, cap(block))
	pool.Put(block)
	require.Zero(t, pool.kept)

	for _, block := range [][]byte{pool.Get(large), pool.Get(large), pool.Get(large), pool.Get(large)} {
		pool.Put(block)
	}
	require.Equal(t, poolLimit, pool.kept)
	pool.Get(large)
	require.Equal(t, poolLimit-large, pool.kept)
}
