package topo

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// factorisations returns every way to write n as count factors that never increase.
func factorisations(n, count, limit int) (all [][]int) {
	if count == 0 && n == 1 {
		return [][]int{{}}
	}
	for factor := 1; count > 0 && factor <= min(n, limit); factor++ {
		if n%factor == 0 {
			for _, tail := range factorisations(n/factor, count-1, factor) {
				all = append(all, append([]int{factor}, tail...))
			}
		}
	}
	return all
}

func TestDimsCreateFindsTheBestBalance(t *testing.T) {
	spread := func(dims []int) int { return dims[0] - dims[len(dims)-1] }
	for nnodes := 1; nnodes <= 2600; nnodes++ {
		for count := 1; count <= 6; count++ {
			want := slices.MinFunc(factorisations(nnodes, count, nnodes), func(a, b []int) int {
				return cmp.Or(spread(a)-spread(b), slices.Compare(slices.Sorted(slices.Values(b)), slices.Sorted(slices.Values(a))))
			})
			dims := make([]int, count)
			require.NoError(t, DimsCreate(nnodes, dims))
			require.Equal(t, want, dims)
		}
	}
}

func TestDimsCreateExamples(t *testing.T) {
	for _, c := range []struct {
		nnodes     int
		dims, want []int
	}{
		{1, []int{}, []int{}},
		{6, []int{0, 3, 0}, []int{2, 3, 1}},
		{6, []int{2, 3}, []int{2, 3}},
		{72, []int{0, 0}, []int{9, 8}},
		{math.MaxInt32, []int{0, 0, 0}, []int{math.MaxInt32, 1, 1}},
		{1 << 30, []int{0, 0, 4, 0, 0}, []int{128, 128, 4, 128, 128}},
	} {
		require.NoError(t, DimsCreate(c.nnodes, c.dims))
		require.Equal(t, c.want, c.dims)
	}
}

func TestDimsCreateWithManyDivisors(t *testing.T) {
	for _, nnodes := range []int{2095133040, 1 << 30, 735134400, 1396755360, 65521 * 30240} {
		for count := 1; count <= 40; count++ {
			dims := make([]int, count)
			require.NoError(t, DimsCreate(nnodes, dims))
			require.Equal(t, nnodes, product(dims))
			require.True(t, slices.IsSortedFunc(dims, func(a, b int) int { return b - a }), dims)
		}
	}
}

func TestDimsCreateRefusesImpossibleGrids(t *testing.T) {
	for nnodes, dims := range map[int][]int{0: {0}, 2: {}, 4: {-1, 0}, 7: {0, 3, 0}, 8: {2, 2}, 12: {4, 0, 6}} {
		before := slices.Clone(dims)
		require.Equal(t, std.ERR_DIMS, errs.Class(DimsCreate(nnodes, dims)), nnodes)
		require.Equal(t, before, dims)
	}
}
