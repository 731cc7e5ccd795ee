package core

import (
	"bytes"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// sectionBuffer is buffer for data in an array section, which moves with no copy.
func sectionBuffer(d *Data, t *Datatype) (datatype.Buffer, error) {
	b, err := checkBuffer(d.Addr, d.Count, t, d.Names)
	if err != nil {
		return b, err
	}
	if b, err = d.Section.View(d.Count, t.Type); err != nil {
		errs.From(err).Arg = d.Names[0]
	}
	return b, err
}

// A SectionCopy stands in for an array section in a call that does its own arithmetic on the buffer's
// address, or has one datatype for two buffers. The section is not touched unless the call claims some of it.
type SectionCopy struct {
	name     string            // of the parameter
	section  *datatype.Section // valid only during the call
	whole    datatype.Buffer   // once it is claimed
	element  int
	packed   []byte
	before   []byte // what packed held, if the call may write it
	shortage error  // of memory for those
}

// CopySection returns a copy. Adopt or ReturnSections must get it.
func (p *Process) CopySection(s *datatype.Section, name string, written bool) *SectionCopy {
	c := &SectionCopy{name: name, section: s}
	if c.packed, c.shortage = p.engine.Scratch.TryGet(int(s.Size())); c.shortage != nil {
		c.packed = p.engine.Scratch.Get(1) // for its address
	} else if written {
		c.before, c.shortage = p.engine.Scratch.TryGet(len(c.packed))
	}
	p.copies = append(p.copies, c)
	return c
}

// Addr returns the address of the copy.
func (c *SectionCopy) Addr() uintptr { return mem.Addr(c.packed) }

// claim fills the copy for a call that uses b, unless b reaches outside it.
func (c *SectionCopy) claim(b datatype.Buffer) error {
	offset, length := b.Span()
	start := int64(b.Addr-c.Addr()) + offset
	switch size := int64(len(c.packed)); {
	case length == 0:
	case c.shortage != nil:
		return outOfMemory(c.shortage)
	case start < 0 || start > size || length > size-start:
		return errs.Arg(std.ERR_BUFFER, c.name, "the array section has %d bytes, and the call uses %d from byte %d on", size, length, start)
	case !c.claimed():
		c.whole = c.section.Whole()
		c.element = int(c.section.Element)
		c.fill()
	}
	return nil
}

func (c *SectionCopy) claimed() bool { return c.whole.Type != nil }

func (c *SectionCopy) fill() {
	if c.claimed() {
		datatype.Copy(datatype.Bytes(c.packed), c.whole)
		copy(c.before, c.packed)
	}
}

// writeBack stores only the elements that have changed: the program may have used the others meanwhile.
func (c *SectionCopy) writeBack() {
	if !c.claimed() {
		return
	}
	var cursor datatype.Cursor
	cursor.Reset(c.whole)
	for start := 0; start < len(c.before); start += c.element {
		end := start
		for end < len(c.before) && !bytes.Equal(c.packed[end:][:c.element], c.before[end:][:c.element]) {
			end += c.element
		}
		if end > start {
			cursor.SetPosition(int64(start))
			cursor.Unpack(c.packed[start:end])
			start += copy(c.before[start:end], c.packed[start:])
		}
	}
}

// ReturnSections ends the use of copies.
func (p *Process) ReturnSections(copies []*SectionCopy) {
	for _, c := range copies {
		c.writeBack()
	}
	p.unlist(copies)
	p.dropSections(copies)
}

// unlist leaves those of other threads, which may be in a user's reduction function.
func (p *Process) unlist(copies []*SectionCopy) {
	p.copies = slices.DeleteFunc(p.copies, func(c *SectionCopy) bool { return slices.Contains(copies, c) })
}

func (p *Process) dropSections(copies []*SectionCopy) {
	for _, c := range copies {
		p.engine.Scratch.Put(c.packed)
		if c.before != nil {
			p.engine.Scratch.Put(c.before)
		}
	}
}

// Adopt gives copies to a collective that has not started. It fills them whenever it is started, and
// writes them back whenever it completes.
func (p *Process) Adopt(r *Request, copies []*SectionCopy) {
	r.sections = slices.Clone(copies)
	p.unlist(copies)
}
