package datatype

import (
	"math"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// DefaultDarg stands for MPI_DISTRIBUTE_DFLT_DARG. The std constant will not do: it is 19, which
// in every other ABI is a block size like any other.
const DefaultDarg = math.MinInt32

// A cut is the indices that are taken from one dimension of an array: some blocks of one length,
// period apart from start on, and then a shorter tail where the next block would be.
type cut struct {
	dimension                           int64
	start, blocks, length, period, tail int64
}

// cutArray takes the cuts from an array of the recipe's type, and gives t the bounds of the whole array.
func (t *Type) cutArray(a *arithmetic, cuts []cut) error {
	switch t.recipe.numbers[len(t.recipe.numbers)-1] {
	case std.ORDER_C:
		slices.Reverse(cuts)
	case std.ORDER_FORTRAN:
	default:
		return errs.Arg(std.ERR_ARG, "order", "it is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN")
	}
	old := t.recipe.types[0]
	t.shape = old.shape
	var offset int64
	stride := old.extent
	for i := range cuts {
		c := &cuts[i]
		if c.tail > 0 {
			t.takeWithTail(a, c, stride)
		} else {
			c.takeBlocks(a, &t.shape, stride, &t.room)
		}
		offset, stride = a.add(offset, a.mul(c.start, stride)), a.mul(stride, c.dimension)
	}
	t.shift(a, offset)
	t.resize(a, 0, stride)
	return nil
}

func (c *cut) takeBlocks(a *arithmetic, s *shape, stride int64, room *storage) {
	if s.repeat(a, c.length, stride, room); c.blocks != 1 {
		s.repeat(a, c.blocks, a.mul(c.period, stride), room)
	}
}

func (t *Type) takeWithTail(a *arithmetic, c *cut, stride int64) {
	var both storage // each dimension has its own parts
	blocks, item := t.shape, t.shape
	c.takeBlocks(a, &blocks, stride, &t.room)
	t.shape = shape{}
	t.join(a, &blocks, 1, 0, 0, &both)
	t.join(a, &item, c.tail, stride, a.mul(c.blocks*c.period, stride), &both)
	both.finish(&t.loop)
}

// fewDimensions need no memory but the stack.
const fewDimensions = 4

// buildSubarray lets a box be empty, as MPICH does: a rank with nothing to write needs that.
func (t *Type) buildSubarray(a *arithmetic, sizes, subsizes, starts []int64) error {
	if err := checkDimensions("array_of_sizes", sizes); err != nil {
		return err
	}
	cuts := slices.Grow(make([]cut, 0, fewDimensions), len(sizes))[:len(sizes)]
	for i, size := range sizes {
		if subsizes[i] < 0 || subsizes[i] > size {
			return errOutside("array_of_subsizes", i, subsizes[i], size)
		}
		if starts[i] < 0 || starts[i] > size-subsizes[i] {
			return errOutside("array_of_starts", i, starts[i], size-subsizes[i])
		}
		c := &cuts[i]
		c.dimension, c.start, c.blocks, c.length = size, starts[i], 1, subsizes[i]
	}
	return t.cutArray(a, cuts)
}

func (t *Type) buildDarray(a *arithmetic, size, rank int64, gsizes, distribs, dargs, psizes []int64) error {
	if err := checkDimensions("array_of_gsizes", gsizes); err != nil {
		return err
	}
	if err := checkGrid(size, rank, psizes); err != nil {
		return err
	}
	cuts := slices.Grow(make([]cut, 0, fewDimensions), len(gsizes))[:len(gsizes)]
	rest := rank
	for i, gsize := range slices.Backward(gsizes) { // the grid is row-major in either order
		length, err := distributionBlock(i, gsize, distribs[i], dargs[i], psizes[i])
		if err != nil {
			return err
		}
		cuts[i] = cyclicCut(gsize, length, psizes[i], rest%psizes[i])
		rest /= psizes[i]
	}
	return t.cutArray(a, cuts)
}

// distributionBlock returns the block length of the cyclic distribution that equals dimension i's.
func distributionBlock(i int, gsize, distrib, darg, psize int64) (int64, error) {
	even := (gsize-1)/psize + 1
	switch {
	case distrib == std.DISTRIBUTE_NONE:
		return gsize, nil
	case distrib != std.DISTRIBUTE_BLOCK && distrib != std.DISTRIBUTE_CYCLIC:
		return 0, errs.Arg(std.ERR_ARG, "array_of_distribs", "element %d is not an MPI_DISTRIBUTE_ constant", i)
	case darg == DefaultDarg && distrib == std.DISTRIBUTE_BLOCK:
		return even, nil
	case darg == DefaultDarg:
		return 1, nil
	case darg < 1:
		return 0, errNotPositive("array_of_dargs", i, darg)
	case distrib == std.DISTRIBUTE_BLOCK && darg < even:
		return 0, errs.Arg(std.ERR_ARG, "array_of_dargs",
			"element %d is %d, and %d such blocks do not cover %d items", i, darg, psize, gsize)
	}
	return darg, nil
}

// cyclicCut returns what one of psize processes gets when blocks are handed out in turn.
func cyclicCut(gsize, length, psize, coordinate int64) cut {
	length = min(length, gsize)
	whole, partial := gsize/length, gsize%length
	c := cut{dimension: gsize, blocks: whole / psize, length: length}
	if next := whole % psize; coordinate < next {
		c.blocks++
	} else if coordinate == next {
		c.tail = partial
	}
	// Distances that lead to no data stay 0, since they could overflow.
	if c.blocks > 0 || c.tail > 0 {
		c.start = coordinate * length
	}
	if c.blocks > 1 || c.blocks == 1 && c.tail > 0 {
		c.period = psize * length
	}
	return c
}

func checkDimensions(name string, sizes []int64) error {
	if len(sizes) == 0 {
		return errs.Arg(std.ERR_DIMS, "ndims", "an array has at least one dimension")
	}
	return checkPositive(name, sizes)
}

func checkGrid(size, rank int64, psizes []int64) error {
	if size < 1 {
		return errs.Arg(std.ERR_ARG, "size", "a grid has at least one process")
	}
	if rank < 0 || rank >= size {
		return errs.Arg(std.ERR_RANK, "rank", "the grid has ranks 0 to %d", size-1)
	}
	if err := checkPositive("array_of_psizes", psizes); err != nil {
		return err
	}
	var a arithmetic
	product := int64(1)
	for _, psize := range psizes {
		product = a.mul(product, psize)
	}
	if a.overflowed || product != size {
		return errs.Arg(std.ERR_ARG, "array_of_psizes", "the product of %v is not the size, %d", psizes, size)
	}
	return nil
}

func checkPositive(name string, values []int64) error {
	for i, value := range values {
		if value < 1 {
			return errNotPositive(name, i, value)
		}
	}
	return nil
}

func errNotPositive(name string, i int, value int64) error {
	return errs.Arg(std.ERR_ARG, name, "element %d is %d, which is not positive", i, value)
}

func errOutside(name string, i int, value, limit int64) error {
	return errs.Arg(std.ERR_ARG, name, "element %d is %d, which is outside 0 to %d", i, value, limit)
}
