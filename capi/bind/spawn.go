package bind

import (
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/args"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// later puts off reading an argument that may be garbage on all ranks but the root.
func later[T any](c *call, read func(i int) T, i int) args.AtRoot[T] {
	return func() (T, error) {
		value := read(i)
		return value, c.err
	}
}

func laterArray[T any](c *call, read func(i, n int) []T, i int) args.ArrayAtRoot[T] {
	return func(n int) ([]T, error) {
		values := read(i, n)
		return values, c.err
	}
}

func (c *call) inInfoArray(i, n int) []*object.Info {
	return readArray(c, i, n, func(id int64) *object.Info { return find(c, i, handle.ID(id), &c.process.Objects.Infos) })
}

// textAt returns an element of an array of strings that starts at base, unless it marks the end:
// in C by being null, and in Fortran by being blank.
func (c *call) textAt(i int, base uintptr, element int) (text string, present bool) {
	if c.fortran() {
		length := len(c.fortranString(i))
		text = strings.Trim(string(mem.Bytes(base+uintptr(element*length), length)), " ")
		return text, text != ""
	}
	pointer := mem.Slice[uintptr](base, element+1)[element]
	return unix.BytePtrToString(mem.At[byte](pointer)), pointer != 0
}

// textsFrom reads every stride-th element up to the end. A null array has none.
func (c *call) textsFrom(i int, base uintptr, first, stride int) (texts []string) {
	for element := first; base != 0; element += stride {
		text, present := c.textAt(i, base, element)
		if !present {
			break
		}
		texts = append(texts, text)
	}
	return texts
}

func (c *call) inArguments(i int) []string { return c.textsFrom(i, c.address(i), 0, 1) }

func (c *call) inCommandsArray(i, n int) []string {
	commands := make([]string, c.present(i, n))
	for element := range commands {
		var present bool
		if commands[element], present = c.textAt(i, c.address(i), element); !present {
			c.fail(i, std.ERR_ARG, "element %d must name a program", c.index(element))
		}
	}
	return commands
}

func (c *call) inArgumentListsArray(i, n int) [][]string {
	lists := make([][]string, n)
	for element := 0; element < n && c.address(i) != 0; element++ {
		if c.fortran() {
			lists[element] = c.textsFrom(i, c.address(i), element, n)
		} else {
			lists[element] = c.textsFrom(i, mem.Slice[uintptr](c.address(i), n)[element], 0, 1)
		}
	}
	return lists
}

func (c *call) outErrcodeArray(i int, classes []int, limit int) {
	if c.address(i) != 0 {
		c.outIntArray(i, classes, limit)
	}
}
