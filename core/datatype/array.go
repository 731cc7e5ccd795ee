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

// cutArray takes the cuts from an array of old, and gives the result the bounds of the whole array.
func cutArray(cuts []cut, order int, r recipe) (*Type, error) {
	switch order {
	case std.ORDER_C:
		slices.Reverse(cuts)
	case std.ORDER_FORTRAN:
	default:
		return nil, errs.Arg(std.ERR_ARG, "order", "it is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN")
	}
	var a arithmetic
	s, stride := r.types[0].shape, r.types[0].extent
	for _, c := range cuts {
		s = c.apply(&a, s, stride)
		stride = a.mul(stride, c.dimension)
	}
	s.resize(&a, 0, stride)
	return derive(&a, s, r)
}

func (c cut) apply(a *arithmetic, item shape, stride int64) shape {
	block := item.repeated(a, c.length, stride)
	s := block.repeated(a, c.blocks, a.mul(c.period, stride))
	if c.tail > 0 {
		var both sequence
		tail := item.repeated(a, c.tail, stride)
		both.append(a, &s, 0)
		both.append(a, &tail, a.mul(c.blocks*c.period, stride))
		s = both.shape()
	}
	s.shift(a, a.mul(c.start, stride))
	return s
}

// Subarray returns a box within an array of old. The arrays' one length is the standard's ndims.
// A box may be empty, as in MPICH: a rank with nothing to write needs that.
func Subarray(form Form, sizes, subsizes, starts []int64, order int, old *Type) (*Type, error) {
	if err := checkDimensions("array_of_sizes", sizes); err != nil {
		return nil, err
	}
	cuts := make([]cut, len(sizes))
	for i, size := range sizes {
		if subsizes[i] < 0 || subsizes[i] > size {
			return nil, errOutside("array_of_subsizes", i, subsizes[i], size)
		}
		if starts[i] < 0 || starts[i] > size-subsizes[i] {
			return nil, errOutside("array_of_starts", i, starts[i], size-subsizes[i])
		}
		cuts[i] = cut{dimension: size, start: starts[i], blocks: 1, length: subsizes[i]}
	}
	numbers := slices.Concat([]int64{int64(len(sizes))}, sizes, subsizes, starts, []int64{int64(order)})
	return cutArray(cuts, order, newRecipe(std.COMBINER_SUBARRAY, form, old, numbers...))
}

// Darray returns one rank's share of an array of old that is dealt to a grid of size processes.
// distribs holds std constants; dargs holds block sizes and DefaultDarg.
func Darray(form Form, size, rank int64, gsizes, distribs, dargs, psizes []int64, order int, old *Type) (*Type, error) {
	if err := checkDimensions("array_of_gsizes", gsizes); err != nil {
		return nil, err
	}
	if err := checkGrid(size, rank, psizes); err != nil {
		return nil, err
	}
	cuts := make([]cut, len(gsizes))
	rest := rank
	for i, gsize := range slices.Backward(gsizes) { // the grid is row-major in either order
		length, err := distributionBlock(i, gsize, distribs[i], dargs[i], psizes[i])
		if err != nil {
			return nil, err
		}
		cuts[i] = deal(gsize, length, psizes[i], rest%psizes[i])
		rest /= psizes[i]
	}
	numbers := slices.Concat([]int64{size, rank, int64(len(gsizes))}, gsizes, distribs, dargs, psizes, []int64{int64(order)})
	return cutArray(cuts, order, newRecipe(std.COMBINER_DARRAY, form, old, numbers...))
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

// deal returns what one of psize processes gets when blocks are handed out in turn.
func deal(gsize, length, psize, coordinate int64) cut {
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
