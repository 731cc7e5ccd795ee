package core

import (
	"bytes"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/mem"
	"dunlin/core/std"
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
// address, or has one datatype for two buffers.
type SectionCopy struct {
	name    string // of the parameter
	section datatype.Buffer
	element int
	packed  []byte
	before  []byte // what packed held, if the call may write it
}

// CopySection returns a filled copy. Adopt or ReturnSections must get it.
func (p *Process) CopySection(s *datatype.Section, name string, written bool) *SectionCopy {
	c := &SectionCopy{name: name, section: s.Whole(), element: int(s.Element)}
	c.packed = p.engine.Scratch.Get(int(s.Size()) + 1)[:s.Size()] // so that no other buffer starts at its end
	if written {
		c.before = p.engine.Scratch.Get(len(c.packed))
	}
	c.fill()
	return c
}

// Addr returns the address of the copy.
func (c *SectionCopy) Addr() uintptr { return mem.Addr(c.packed) }

// Check refuses a use of the copy's first bytes if it has too few.
func (c *SectionCopy) Check(bytes int64) error {
	if bytes > int64(len(c.packed)) {
		return errs.Arg(std.ERR_BUFFER, c.name, "the array section has %d bytes, and the call reaches to byte %d", len(c.packed), bytes)
	}
	return nil
}

func (c *SectionCopy) fill() {
	datatype.Copy(datatype.Bytes(c.packed), c.section)
	copy(c.before, c.packed)
}

// writeBack stores only the elements that have changed: the program may have used the others meanwhile.
func (c *SectionCopy) writeBack() {
	var cursor datatype.Cursor
	cursor.Reset(c.section)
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
	p.dropSections(copies)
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
// writes them back whenever it completes. After an error the request is gone.
func (p *Process) Adopt(r *Request, copies []*SectionCopy) error {
	r.sections = slices.Clone(copies)
	for _, c := range copies {
		if err := c.Check(r.schedule.Reach(c.Addr(), int64(len(c.packed)))); err != nil {
			p.recycle(r)
			return err
		}
	}
	return nil
}
