package bind

import (
	"math"

	"dunlin/capi/frame"
	"dunlin/core/errs"
	"dunlin/fabric/sys/mem"
)

// A param describes one parameter.
type param struct {
	name string
	traits
}

type traits struct {
	check    check
	width    widths
	set      set
	shape    shape
	section  sectionUse
	several  bool // strings, in an array
	nullable bool
	fresh    bool // a handle that the call makes
}

// widths are the bytes of one value in each binding.
type widths [frame.Bindings]uint8

// Widths that are not sizes.
const (
	absent      = 0
	handleSized = 1
)

// A shape says what a parameter's word in the frame is.
type shape uint8

const (
	immediate shape = iota // the value
	reference              // the address of the value
	array                  // the address of the first value
	text                   // the address of a string
	address                // a value that is an address
)

const unlimited = math.MaxInt

func (c *call) fortran() bool { return c.frame.Binding >= frame.Fortran }

func (c *call) width(i int) uintptr {
	if width := c.params[i].width[c.frame.Binding]; width != handleSized {
		return uintptr(width)
	}
	return c.abi.handleSize
}

func (c *call) address(i int) uintptr { return uintptr(c.frame.Args[i]) }

// fail notes a bad argument. Only the first counts.
func (c *call) fail(i, class int, format string, args ...any) {
	c.failWith(errs.Arg(class, c.params[i].name, format, args...))
}

func (c *call) failWith(err error) {
	if c.err == nil && err != nil {
		c.err, c.irregular = err, true
	}
}

func store(addr, width uintptr, value int64) {
	if width == 4 {
		*mem.At[int32](addr) = int32(value)
	} else {
		*mem.At[int64](addr) = value
	}
}

// raw returns a parameter's value as the program passed it.
func (c *call) raw(i int) int64 {
	switch {
	case c.params[i].shape != reference:
		return c.frame.Args[i]
	case c.frame.Args[i] == 0: // the call is being refused
		return 0
	}
	return mem.Integer(c.address(i), c.width(i))
}

// get returns a parameter's value in the core's numbering.
func (c *call) get(i int) int64 {
	if p := &c.params[i]; p.shape == immediate { // the front end has made it C's
		return c.dialects[frame.C].toCore(p.set, c.frame.Args[i])
	}
	return c.toCore(c.params[i].set, c.raw(i))
}

// getAt is get for an element of an array.
func (c *call) getAt(i, element int) int64 {
	width := c.width(i)
	return c.toCore(c.params[i].set, mem.Integer(c.address(i)+uintptr(element)*width, width))
}

// putAt stores one of the core's values in an output. An output that is not an array has element 0.
func (c *call) putAt(i, element int, value int64) {
	if width := c.width(i); width != absent {
		store(c.address(i)+uintptr(element)*width, width, c.fromCore(c.params[i].set, value))
	}
}
