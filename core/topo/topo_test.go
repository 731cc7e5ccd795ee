package topo

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/errs"
	"dunlin/core/std"
)

func requireBlames(t *testing.T, err error, class int, arg string) {
	t.Helper()
	require.Equal(t, class, errs.Class(err))
	require.Equal(t, arg, errs.From(err).Arg)
}

func grid(t *testing.T) *Cart {
	c, err := NewCart([]int{2, 3, 4}, []bool{true, false, true})
	require.NoError(t, err)
	return c
}

func TestCartIsRowMajor(t *testing.T) {
	c := grid(t)
	require.Equal(t, 24, c.Size())
	require.Equal(t, []int{1, 1, 3}, c.Coords(19))
	for rank := range c.Size() {
		coords := slices.Clone(c.Coords(rank))
		coords[0], coords[2] = coords[0]-6, coords[2]+8
		got, err := c.Rank(coords)
		require.NoError(t, err)
		require.Equal(t, rank, got)
	}
}

func TestShiftAgreesWithCoordinates(t *testing.T) {
	c := grid(t)
	moved := func(rank, direction, disp int) int {
		coords := slices.Clone(c.Coords(rank))
		coords[direction] += disp
		if to, err := c.Rank(coords); err == nil {
			return to
		}
		return std.PROC_NULL
	}
	for rank := range c.Size() {
		for direction := range c.Dims {
			for disp := -9; disp <= 9; disp++ {
				source, dest, err := c.Shift(rank, direction, disp)
				require.NoError(t, err)
				require.Equal(t, [2]int{moved(rank, direction, -disp), moved(rank, direction, disp)}, [2]int{source, dest})
			}
		}
	}
}

func TestSubKeepsTheOrderOfRanks(t *testing.T) {
	c := grid(t)
	members := map[int]int{}
	for rank := range c.Size() {
		sub, color := c.Sub(rank, []bool{true, false, true})
		require.Equal(t, []any{[]int{2, 4}, []bool{true, true}}, []any{sub.Dims, sub.Periods})
		coords := slices.Clone(c.Coords(rank))
		require.Equal(t, []int{coords[0], coords[2]}, sub.Coords(members[color]))
		members[color]++
	}
	require.Len(t, members, 3)

	point, color := c.Sub(17, make([]bool, 3))
	require.Equal(t, 17, color)
	require.Equal(t, 1, point.Size())
	require.Empty(t, point.Coords(0))
}

func TestNeighbors(t *testing.T) {
	graph, err := NewGraph([]int{2, 2, 5}, []int{2, 2, 0, 2, 0, 99})
	require.NoError(t, err)
	require.Equal(t, 3, graph.Size())
	around := []int{12, 12, std.PROC_NULL, 4, 3, 1}
	for _, c := range []struct {
		topology       Topology
		kind, rank     int
		sources, dests []int
	}{
		{grid(t), std.CART, 0, around, around},
		{graph, std.GRAPH, 0, []int{2, 2}, []int{2, 2}},
		{graph, std.GRAPH, 1, []int{}, []int{}},
		{graph, std.GRAPH, 2, []int{0, 2, 0}, []int{0, 2, 0}},
		{&DistGraph{Sources: []int{1}, Dests: []int{3, 2}}, std.DIST_GRAPH, 5, []int{1}, []int{3, 2}},
	} {
		require.Equal(t, c.kind, c.topology.Kind())
		sources, dests := c.topology.Neighbors(c.rank)
		require.Equal(t, c.sources, sources)
		require.Equal(t, c.dests, dests)
	}
}

func TestBadArguments(t *testing.T) {
	for _, dims := range [][]int{{2, 0}, {-1, -1}, {1 << 16, 1 << 16}} {
		_, err := NewCart(dims, make([]bool, 2))
		requireBlames(t, err, std.ERR_DIMS, "dims")
	}
	_, err := grid(t).Rank([]int{0, 3, 0})
	requireBlames(t, err, std.ERR_ARG, "coords")
	for _, direction := range []int{-1, 3} {
		_, _, err = grid(t).Shift(0, direction, 1)
		requireBlames(t, err, std.ERR_ARG, "direction")
	}
	for _, index := range [][]int{{-1, 0}, {2, 1}} {
		_, err = NewGraph(index, []int{0, 1})
		requireBlames(t, err, std.ERR_ARG, "index")
	}
	for _, edges := range [][]int{{0}, {0, 2}, {-1, 0}} {
		_, err = NewGraph([]int{1, 2}, edges)
		requireBlames(t, err, std.ERR_ARG, "edges")
	}
}
