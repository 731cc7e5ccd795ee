package topo

import (
	"math"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Cart is a grid whose ranks are in row-major order. With no dimensions it has one rank.
type Cart struct {
	Dims    []int
	Periods []bool
}

// NewCart returns a grid with copies of dims and periods, which have the same length.
func NewCart(dims []int, periods []bool) (*Cart, error) {
	size := 1
	for i, extent := range dims {
		if extent <= 0 {
			return nil, errs.Arg(std.ERR_DIMS, "dims", "dims[%d] is %d, and must be positive", i, extent)
		}
		if extent > math.MaxInt32/size {
			return nil, errs.Arg(std.ERR_DIMS, "dims", "the grid %v has more ranks than any communicator", dims)
		}
		size *= extent
	}
	return &Cart{Dims: slices.Clone(dims), Periods: slices.Clone(periods)}, nil
}

// Kind implements Topology.
func (c *Cart) Kind() int { return std.CART }

// Size returns the number of ranks.
func (c *Cart) Size() int { return product(c.Dims) }

func product(factors []int) int {
	result := 1
	for _, factor := range factors {
		result *= factor
	}
	return result
}

// Coords returns the coordinates of a rank of the grid.
func (c *Cart) Coords(rank int) []int {
	coords := make([]int, len(c.Dims))
	for i, extent := range slices.Backward(c.Dims) {
		coords[i], rank = rank%extent, rank/extent
	}
	return coords
}

// Rank returns the rank at a coordinate for each dimension.
func (c *Cart) Rank(coords []int) (int, error) {
	rank := 0
	for i, extent := range c.Dims {
		coord, inside := c.wrap(i, coords[i])
		if !inside {
			return 0, errs.Arg(std.ERR_ARG, "coords", "coords[%d] is %d, but that dimension runs from 0 to %d and is not periodic", i, coords[i], extent-1)
		}
		rank = rank*extent + coord
	}
	return rank, nil
}

func (c *Cart) wrap(dimension, coord int) (wrapped int, inside bool) {
	extent := c.Dims[dimension]
	wrapped = (coord%extent + extent) % extent
	return wrapped, wrapped == coord || c.Periods[dimension]
}

// Shift returns the ranks disp steps behind and ahead of rank, or std.PROC_NULL past an edge.
func (c *Cart) Shift(rank, direction, disp int) (source, dest int, err error) {
	if direction < 0 || direction >= len(c.Dims) {
		return 0, 0, errs.Arg(std.ERR_ARG, "direction", "the grid has %d dimensions, numbered from 0", len(c.Dims))
	}
	return c.step(rank, direction, -disp), c.step(rank, direction, disp), nil
}

func (c *Cart) step(rank, dimension, disp int) int {
	stride := product(c.Dims[dimension+1:])
	from := rank / stride % c.Dims[dimension]
	to, inside := c.wrap(dimension, from+disp)
	if !inside {
		return std.PROC_NULL
	}
	return rank + (to-from)*stride
}

// Neighbors implements Topology: for each dimension, the rank below and then the one above.
func (c *Cart) Neighbors(rank int) (sources, dests []int) {
	neighbors := make([]int, 0, 2*len(c.Dims))
	for dimension := range c.Dims {
		neighbors = append(neighbors, c.step(rank, dimension, -1), c.step(rank, dimension, 1))
	}
	return neighbors, neighbors
}

// Sub returns the grid of the dimensions that remain, and a number that rank shares with the other
// ranks of its copy of that grid. They keep their order in it.
func (c *Cart) Sub(rank int, remain []bool) (sub *Cart, color int) {
	sub = &Cart{}
	for i, coord := range c.Coords(rank) {
		if remain[i] {
			sub.Dims, sub.Periods = append(sub.Dims, c.Dims[i]), append(sub.Periods, c.Periods[i])
		} else {
			color = color*c.Dims[i] + coord
		}
	}
	return sub, color
}
