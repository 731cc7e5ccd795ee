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
	coords  []int // of every rank in turn, if the grid is small
}

// CartSize returns the number of ranks of a grid.
func CartSize(dims []int) (int, error) {
	size := 1
	for i, extent := range dims {
		if extent <= 0 {
			return 0, errs.Arg(std.ERR_DIMS, "dims", "dims[%d] is %d, and must be positive", i, extent)
		}
		if extent > math.MaxInt32 || size*extent > math.MaxInt32 {
			return 0, errs.Arg(std.ERR_DIMS, "dims", "the grid %v has more ranks than any communicator", dims)
		}
		size *= extent
	}
	return size, nil
}

// NewCart returns a grid with copies of dims and periods, which have the same length.
func NewCart(dims []int, periods []bool) (*Cart, error) {
	if _, err := CartSize(dims); err != nil {
		return nil, err
	}
	c := &Cart{Dims: slices.Clone(dims), Periods: slices.Clone(periods)}
	c.tabulate()
	return c, nil
}

func (c *Cart) tabulate() {
	const most = 1024
	if size, n := c.Size(), len(c.Dims); size*n <= most {
		c.coords = make([]int, size*n)
		for rank := range size {
			c.locate(c.coords[rank*n:][:n], rank)
		}
	}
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

// Coords returns the coordinates of a rank of the grid. The caller must not change them.
func (c *Cart) Coords(rank int) []int {
	n := len(c.Dims)
	if c.coords != nil {
		return c.coords[rank*n:][:n:n]
	}
	return c.locate(make([]int, n), rank)
}

func (c *Cart) locate(coords []int, rank int) []int {
	rest := uint32(rank)
	for i := len(coords) - 1; i >= 0; i-- {
		coords[i], rest = int(rest%uint32(c.Dims[i])), rest/uint32(c.Dims[i])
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
	if uint(coord) < uint(extent) {
		return coord, true
	}
	if coord %= extent; coord < 0 {
		coord += extent
	}
	return coord, c.Periods[dimension]
}

// Shift returns the ranks disp steps behind and ahead of rank, or std.PROC_NULL past an edge.
func (c *Cart) Shift(rank, direction, disp int) (source, dest int, err error) {
	if direction < 0 || direction >= len(c.Dims) {
		return 0, 0, errs.Arg(std.ERR_ARG, "direction", "the grid has %d dimensions, numbered from 0", len(c.Dims))
	}
	stride := product(c.Dims[direction+1:])
	from := int(uint32(rank) / uint32(stride) % uint32(c.Dims[direction]))
	return c.step(rank, direction, from, stride, -disp), c.step(rank, direction, from, stride, disp), nil
}

func (c *Cart) step(rank, dimension, from, stride, disp int) int {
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
		below, above, _ := c.Shift(rank, dimension, 1)
		neighbors = append(neighbors, below, above)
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
	sub.tabulate()
	return sub, color
}
