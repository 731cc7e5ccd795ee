package bind

import (
	"bytes"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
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
	return c.inBounded(i, c.abi.limits[maxInfoVal], std.ERR_INFO_VALUE)
}

func (c *call) inBounded(i, limit, class int) string {
	text := c.inString(i)
	if len(text) > limit {
		c.fail(i, class, "it has %d characters, and the limit is %d", len(text), limit)
	}
	return text
}

func (c *call) inString(i int) string {
	var text []byte
	switch {
	case !c.fortran() && c.address(i) == 0:
		c.fail(i, std.ERR_ARG, "it must be a string")
	case !c.fortran():
		text = cString(c.address(i))
	case c.params[i].name == "key" || c.params[i].name == "value": // in an info object, blanks go from both ends
		text = bytes.Trim(c.fortranString(i), " ")
	default:
		text = bytes.TrimRight(c.fortranString(i), " ")
	}
	return c.scratch.intern(text)
}

// cString reads nothing past the end, which valgrind would report.
func cString(addr uintptr) []byte {
	end := addr
	for *mem.At[byte](end) != 0 {
		end++
	}
	return mem.Bytes(addr, int(end-addr))
}

// intern returns a copy of text. It needs no new one for a key or name that the program has passed lately.
func (s *scratch) intern(text []byte) string {
	const longest = 256
	n := len(text)
	if n == 0 || n > longest {
		return string(text)
	}
	sample := uint32(n) | uint32(text[0])<<8 | uint32(text[n/2])<<16 | uint32(text[n-1])<<24
	set := s.strings[sample*0x9e3779b1>>28*2:][:2]
	if set[0] != string(text) {
		if set[0], set[1] = set[1], set[0]; set[0] != string(text) {
			set[0] = string(text)
		}
	}
	return set[0]
}

const blanks = "                                                                "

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
		for rest := memory[c.lastString:]; len(rest) > 0; {
			rest = rest[copy(rest, blanks):]
		}
	case c.address(i) == 0:
		c.fail(i, std.ERR_ARG, "it must point to room for a string")
	default:
		memory := mem.Bytes(c.address(i), len(value)+1)
		memory[len(value)], c.lastString = 0, copy(memory, value)
	}
}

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
