package bind

import (
	"math"

	"dunlin/capi/frame"
	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func (c *call) form() datatype.Form {
	return c.frame.Binding%frame.Fortran == frame.LargeC
}

func (c *call) inInt(i int) int { return int(c.get(i)) }

func (c *call) outInt(i, value int) { c.putAt(i, 0, int64(value)) }

func number(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

func (c *call) inCount(i int) int64 {
	if c.width(i) == absent {
		return 0
	}
	return c.raw(i)
}

func (c *call) inLength(i int) int {
	n := int(c.raw(i))
	switch name := c.params[i].name; {
	case n > math.MaxInt32:
		c.fail(i, std.ERR_COUNT, "an array can have at most %d elements", math.MaxInt32)
	case n >= 0:
		return n
	case name == "count" || name == "incount":
		c.fail(i, std.ERR_COUNT, "it is negative")
	case name == "ndims":
		c.fail(i, std.ERR_DIMS, "it is negative")
	default:
		c.fail(i, std.ERR_ARG, "it is negative")
	}
	return 0
}

func (c *call) index(value int) int64 {
	if c.fortran() && value != std.UNDEFINED {
		value++
	}
	return int64(value)
}

// outLogical stores a Fortran LOGICAL of any size.
func (c *call) outLogical(i int, value []byte) { copy(mem.Bytes(c.address(i), len(value)), value) }

func (c *call) inLogical(i int) uintptr { return c.address(i) }
