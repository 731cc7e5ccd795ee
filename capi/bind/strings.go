package bind

import (
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
	"dunlin/core/std"
)

// fortranString returns the memory of a CHARACTER argument.
func (c *call) fortranString(i int) []byte {
	before := 0
	for _, p := range c.params[:i] {
		if p.shape == text {
			before++
		}
	}
	return mem.Bytes(c.address(i), int(c.frame.Lengths[before]))
}

// inKey and inValue refuse what the program's buffers could not take back from an info object.
func (c *call) inKey(i int) string { return c.inBounded(i, c.abi.longestKey, std.ERR_INFO_KEY) }

func (c *call) inValue(i int) string {
	return c.inBounded(i, c.abi.limit("MAX_INFO_VAL"), std.ERR_INFO_VALUE)
}

func (c *call) inBounded(i, limit, class int) string {
	text := c.inString(i)
	if len(text) > limit {
		c.fail(i, class, "it has %d characters, and the limit is %d", len(text), limit)
	}
	return text
}

func (c *call) inString(i int) string {
	switch {
	case !c.fortran():
		if c.address(i) == 0 {
			c.fail(i, std.ERR_ARG, "it must be a string")
		}
		return unix.BytePtrToString(mem.At[byte](c.address(i)))
	case c.params[i].name == "key" || c.params[i].name == "value": // in an info object, blanks go from both ends
		return strings.Trim(string(c.fortranString(i)), " ")
	}
	return strings.TrimRight(string(c.fortranString(i)), " ")
}

// outString stores at most limit characters. With a negative limit it stores nothing at all.
func (c *call) outString(i int, value string, limit int) {
	if limit < 0 {
		return
	}
	value = value[:min(len(value), limit)]
	switch {
	case c.fortran():
		memory := c.fortranString(i)
		c.lastString = copy(memory, value)
		copy(memory[c.lastString:], strings.Repeat(" ", len(memory)))
	case c.address(i) == 0:
		c.fail(i, std.ERR_ARG, "it must point to room for a string")
	default:
		c.lastString = copy(mem.Bytes(c.address(i), len(value)+1), value+"\x00") - 1
	}
}

func (c *call) outResultlen(i int) { c.outInt(i, c.lastString) }

// inBuflen returns how many characters fit a buffer, or -1 if it has no room at all.
func (c *call) inBuflen(i int) int {
	size := c.inLength(i)
	if c.fortran() && size > 0 {
		return size
	}
	return size - 1
}

func (c *call) outBuflen(i, characters int) {
	if !c.fortran() {
		characters++
	}
	c.outInt(i, characters)
}
