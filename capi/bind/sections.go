package bind

import (
	"slices"

	"dunlin/capi/frame"
	"dunlin/core/datatype"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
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

// sections is the memory of a call's array sections.
type sections struct {
	byParameter [len(frame.Call{}.Args)]datatype.Section
	views       datatype.ViewCache
}

func (c *call) section(i int) *datatype.Section {
	s := mem.At[frame.Section](uintptr(c.frame.Args[i] - frame.SectionTag))
	if c.scratch.sections == nil {
		c.scratch.sections = new(sections)
	}
	section := &c.scratch.sections.byParameter[i]
	section.Addr, section.Element, section.Counts, section.Strides = s.Addr, s.Element, s.Counts[:s.Rank], s.Strides[:s.Rank]
	section.Cache = &c.scratch.sections.views
	return section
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
		if s.Addr == 0 { // an array that is not allocated, whose bounds are garbage
			break
		}
		copied := c.process.Args.CopySection(s, p.name, p.section == copiedBack)
		c.copies, c.irregular = append(c.copies, copied), true
		return copied.Addr()
	}
	return s.Addr
}

func (c *call) firstDatatype() *object.Datatype {
	if i := slices.IndexFunc(c.params, func(p param) bool { return p.set == setDatatype }); i >= 0 {
		return c.process.Objects.Datatypes.Get(c.inID(i))
	}
	return nil
}

// handOver gives the call's copies to its operation.
func (c *call) handOver(operation *request.Request) {
	if c.copies != nil {
		c.process.Collectives.AdoptSections(operation, c.copies)
		c.copies = nil
	}
}
