package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/args"
	"dunlin/core/handle"
	"dunlin/core/mpi/datatypes"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// present returns n, or 0 after refusing a null array that should have n elements.
func (c *call) present(i, n int) int {
	if n > 0 && c.address(i) == 0 {
		c.fail(i, std.ERR_ARG, "it must be an array of %d elements", n)
		return 0
	}
	return n
}

// scratch is the memory of a call's arrays and strings. The core copies any array that it keeps.
type scratch struct {
	ints     [len(frame.Call{}.Args)][]int // by parameter
	counts   [len(frame.Call{}.Args)][]int64
	bools    []bool
	ranges   [][3]int
	types    []*object.Datatype
	sections *sections
	strings  [32]string // recent ones, by their hash
}

// longestKept is the most elements for which a call keeps memory.
const longestKept = 4096

// roomFor returns memory for the n elements of a parameter, or for none after refusing them.
func roomFor[T any](c *call, i, n int, kept *[]T) []T {
	if n <= cap(*kept) && c.address(i) != 0 {
		return (*kept)[:n]
	}
	return moreRoom(c, i, n, kept)
}

func moreRoom[T any](c *call, i, n int, kept *[]T) []T {
	if err := args.CheckArray(c.address(i), c.width(i), c.present(i, n), c.params[i].name); err != nil {
		c.failWith(err)
		return nil
	}
	room := make([]T, c.present(i, n))
	if n <= longestKept {
		*kept = room
	}
	return room
}

func readArray[T any](c *call, i, n int, convert func(int64) T) []T {
	values := moreRoom(c, i, n, new([]T))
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

// unchanged reports whether translation leaves the values of a set alone if they are not negative.
func (s set) unchanged() bool { return s == noSet || s == setRank }

func readIntegers[T int | int64](c *call, i, n int, kept *[]T) []T {
	values := roomFor(c, i, n, kept)
	var signs int64
	if c.width(i) == 4 {
		for element, value := range mem.Slice[int32](c.address(i), len(values)) {
			values[element], signs = T(value), signs|int64(value)
		}
	} else {
		for element, value := range mem.Slice[int64](c.address(i), len(values)) {
			values[element], signs = T(value), signs|value
		}
	}
	if s := c.params[i].set; s != noSet && (signs < 0 || !s.unchanged()) {
		for element, value := range values {
			values[element] = T(c.toCore(s, int64(value)))
		}
	}
	return values
}

func writeIntegers[T int | int64](c *call, i int, values []T, limit int) {
	s, addr, width := c.params[i].set, c.address(i), c.width(i)
	n := min(len(values), limit)
	if addr == 0 || width == absent {
		c.present(i, n)
		return
	}
	for element := range n {
		value := int64(values[element])
		if value < 0 || !s.unchanged() {
			value = c.fromCore(s, value)
		}
		store(addr+uintptr(element)*width, width, value)
	}
}

func (c *call) inIntArray(i, n int) []int { return readIntegers(c, i, n, &c.scratch.ints[i]) }

func (c *call) outIntArray(i int, values []int, limit int) { writeIntegers(c, i, values, limit) }

// inCountArray may return the program's own memory.
func (c *call) inCountArray(i, n int) []int64 {
	if n <= longestKept && c.width(i) == 8 && c.address(i) != 0 && c.address(i)%8 == 0 {
		return mem.Slice[int64](c.address(i), n)
	}
	return readIntegers(c, i, n, &c.scratch.counts[i])
}

func (c *call) outCountArray(i int, values []int64, limit int) {
	if len(values) > 0 {
		writeIntegers(c, i, values, limit)
	}
}

func (c *call) inBoolArray(i, n int) []bool {
	values := roomFor(c, i, n, &c.scratch.bools)
	for element, value := range mem.Slice[int32](c.address(i), len(values)) {
		values[element] = value != 0
	}
	return values
}

func (c *call) inDatatypeArray(i, n int) []*object.Datatype {
	types := roomFor(c, i, n, &c.scratch.types)
	addr, width := c.address(i), c.width(i)
	var t *object.Datatype
	var last int64
	for element := range types {
		if value := mem.Integer(addr+uintptr(element)*width, width); t == nil || value != last {
			t, last = find(c, i, handle.ID(c.toCore(setDatatype, value)), &c.process.Objects.Datatypes), value
		}
		types[element] = t
	}
	return types
}

func (c *call) inRangeArray(i, n int) [][3]int {
	values := c.inIntArray(i, 3*n)
	ranges := roomFor(c, i, len(values)/3, &c.scratch.ranges)
	for r := range ranges {
		ranges[r] = [3]int(values[3*r:])
	}
	return ranges
}

// outContentArray translates the constants among a constructor's integer arguments.
func (c *call) outContentArray(i int, integers datatypes.Integers, limit int) {
	values := integers.Values
	if integers.Combiner == std.COMBINER_DARRAY || integers.Combiner == std.COMBINER_SUBARRAY {
		values = append(c.scratch.counts[i][:0], values...)
		c.scratch.counts[i] = values
	}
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
