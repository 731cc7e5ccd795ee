package bind

import (
	"dunlin/core"
	"dunlin/core/std"
)

// present returns n, or 0 after refusing a null array that should have n elements.
func (c *call) present(i, n int) int {
	if n > 0 && c.address(i) == 0 {
		c.fail(i, std.ERR_ARG, "it must be an array of %d elements", n)
		return 0
	}
	return n
}

func readArray[T any](c *call, i, n int, convert func(int64) T) []T {
	if err := core.CheckArray(c.address(i), c.width(i), c.present(i, n), c.params[i].name); err != nil {
		c.failWith(err)
		return nil
	}
	values := make([]T, c.present(i, n))
	for element := range values {
		values[element] = convert(c.getAt(i, element))
	}
	return values
}

func writeArray[T any](c *call, i int, values []T, limit int, convert func(T) int64) {
	for element := range c.present(i, min(len(values), limit)) {
		c.putAt(i, element, convert(values[element]))
	}
}

func (c *call) inIntArray(i, n int) []int {
	return readArray(c, i, n, func(value int64) int { return int(value) })
}

func (c *call) outIntArray(i int, values []int, limit int) {
	writeArray(c, i, values, limit, func(value int) int64 { return int64(value) })
}

func same(value int64) int64 { return value }

func (c *call) inCountArray(i, n int) []int64 { return readArray(c, i, n, same) }

func (c *call) outCountArray(i int, values []int64, limit int) { writeArray(c, i, values, limit, same) }

func (c *call) inBoolArray(i, n int) []bool {
	return readArray(c, i, n, func(value int64) bool { return value != 0 })
}

func (c *call) outBoolArray(i int, values []bool, limit int) { writeArray(c, i, values, limit, number) }

func (c *call) outIndexArray(i int, values []int, limit int) {
	writeArray(c, i, values, limit, c.index)
}

func (c *call) outWeightArray(i int, values []int, limit int) {
	if addr := c.address(i); addr != std.UNWEIGHTED && addr != std.WEIGHTS_EMPTY {
		c.outIntArray(i, values, limit)
	}
}

func (c *call) inRangeArray(i, n int) [][3]int {
	values := c.inIntArray(i, 3*n)
	ranges := make([][3]int, len(values)/3)
	for r := range ranges {
		ranges[r] = [3]int(values[3*r:])
	}
	return ranges
}

// outContentArray translates the constants among a constructor's integer arguments.
func (c *call) outContentArray(i int, integers core.Integers, limit int) {
	values := integers.Values
	translate := func(s set, part []int64) {
		for j, value := range part {
			part[j] = c.fromCore(s, value)
		}
	}
	switch last := len(values) - 1; integers.Combiner {
	case std.COMBINER_DARRAY: // ..., distribs, dargs, psizes, order
		dims := int(values[2])
		translate(setDistribution, values[last-3*dims:last-2*dims])
		translate(setDistributionArg, values[last-2*dims:last-dims])
		fallthrough
	case std.COMBINER_SUBARRAY:
		translate(setOrder, values[last:])
	}
	c.outCountArray(i, values, limit)
}
