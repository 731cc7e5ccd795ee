package args

import (
	"bytes"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// sectionBuffer is Buffer for data in an array section, which moves with no copy.
func sectionBuffer(d *Data, t *object.Datatype) (datatype.Buffer, error) {
	b, err := CheckBuffer(d.Addr, d.Count, t, d.Names)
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

// CopySection returns a copy. It must go to ReturnSections, or to Unlist and then DropSections.
func (p *Checker) CopySection(s *datatype.Section, name string, written bool) *SectionCopy {
	c := &SectionCopy{name: name, section: s}
	if c.packed, c.shortage = p.inst.Engine.Scratch.TryGet(int(s.Size())); c.shortage != nil {
		c.packed = p.inst.Engine.Scratch.Get(1) // for its address
	} else if written {
		c.before, c.shortage = p.inst.Engine.Scratch.TryGet(len(c.packed))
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
		return errs.OutOfMemory(c.shortage)
	case start < 0 || start > size || length > size-start:
		return errs.Arg(std.ERR_BUFFER, c.name, "the array section has %d bytes, and the call uses %d from byte %d on", size, length, start)
	case !c.claimed():
		c.whole = c.section.Whole()
		c.element = int(c.section.Element)
		c.Fill()
	}
	return nil
}

func (c *SectionCopy) claimed() bool { return c.whole.Type != nil }

// Fill copies the section again, if it has been claimed.
func (c *SectionCopy) Fill() {
	if c.claimed() {
		datatype.Copy(datatype.Bytes(c.packed), c.whole)
		copy(c.before, c.packed)
	}
}

// WriteBack stores only the elements that have changed: the program may have used the others meanwhile.
func (c *SectionCopy) WriteBack() {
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
func (p *Checker) ReturnSections(copies []*SectionCopy) {
	for _, c := range copies {
		c.WriteBack()
	}
	p.Unlist(copies)
	p.DropSections(copies)
}

// Unlist ends the checking of copies. It leaves those of other threads, which may be in a user's reduction function.
func (p *Checker) Unlist(copies []*SectionCopy) {
	p.copies = slices.DeleteFunc(p.copies, func(c *SectionCopy) bool { return slices.Contains(copies, c) })
}

// DropSections frees copies.
func (p *Checker) DropSections(copies []*SectionCopy) {
	for _, c := range copies {
		p.inst.Engine.Scratch.Put(c.packed)
		if c.before != nil {
			p.inst.Engine.Scratch.Put(c.before)
		}
	}
}

// HasCopies reports whether a call's buffer may be a SectionCopy, which only CheckMemory fills.
func (p *Checker) HasCopies() bool { return len(p.copies) > 0 }
