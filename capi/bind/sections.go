package bind

import (
	"slices"
	"strings"

	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/datatype"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// A sectionUse says what becomes of a buffer that is an array section with gaps.
type sectionUse uint8

const (
	refused    sectionUse = iota // MPI keeps the memory itself
	viewed                       // through a datatype
	oneElement                   // the first
	copiedIn
	copiedBack
)

func (c *call) isSection(i int) bool { return c.frame.Args[i] < frame.SectionTag/2 && c.fortran() }

func (c *call) section(i int) *datatype.Section {
	s := mem.At[frame.Section](uintptr(c.frame.Args[i] - frame.SectionTag))
	return &datatype.Section{Addr: s.Addr, Element: s.Element, Counts: s.Counts[:s.Rank], Strides: s.Strides[:s.Rank]}
}

// inSection returns the address that stands for a section.
func (c *call) inSection(i int) uintptr {
	s := c.section(i)
	switch p := &c.params[i]; p.section {
	case refused:
		c.fail(i, std.ERR_BUFFER, "it must be contiguous, and this array section has gaps")
	case oneElement:
		if t := c.firstDatatype(); t != nil && t.Size() > s.Element {
			c.fail(i, std.ERR_BUFFER, "the datatype has %d bytes, and an element of this array section has %d", t.Size(), s.Element)
		}
	case copiedIn, copiedBack:
		copied := c.process.CopySection(s, p.name, p.section == copiedBack)
		if c.copies = append(c.copies, copied); !c.collective {
			c.failWith(copied.Check(c.claimedBytes(i)))
		}
		return copied.Addr()
	}
	return s.Addr
}

func (c *call) firstDatatype() *core.Datatype {
	if i := slices.IndexFunc(c.params, func(p param) bool { return p.set == setDatatype }); i >= 0 {
		return c.process.Datatypes.Get(c.inID(i))
	}
	return nil
}

// claimedBytes returns how much of a buffer a local call may touch: its size, or the count of the datatype.
func (c *call) claimedBytes(i int) int64 {
	if strings.HasSuffix(c.params[i+1].name, "size") {
		return c.raw(i + 1)
	}
	t, count := c.firstDatatype(), slices.IndexFunc(c.params, func(p param) bool { return p.name == "count" })
	if t == nil || count < 0 || !t.Holds(c.raw(count)) {
		return 0
	}
	offset, length := datatype.Buffer{Count: c.raw(count), Type: t.Type}.Span()
	return offset + length
}

// handOver gives the call's copies to its operation.
func (c *call) handOver(operation *core.Request) error {
	copies := c.copies
	if len(copies) == 0 {
		return nil
	}
	c.copies = nil
	return c.process.Adopt(operation, copies)
}
