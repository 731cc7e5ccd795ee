package datatype

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Section is a Fortran array whose elements are not adjacent. A count and a datatype apply to it as
// if they were: to its packed form.
type Section struct {
	Addr            uintptr    // of the first element
	Element         int64      // bytes
	Counts, Strides []int64    // of each dimension, the fastest first; strides are bytes
	Cache           *ViewCache // may be nil
}

// ViewCache remembers the last few small views, which do not depend on a section's address. The types that they
// were made of must never change.
type ViewCache struct {
	recent [8]cachedView
	next   int
}

type cachedView struct {
	of, view        *Type
	count, element  int64
	counts, strides []int64
}

func (v *ViewCache) find(s *Section, count int64, t *Type) *Type {
	for i := 0; v != nil && i < len(v.recent); i++ {
		k := &v.recent[i]
		if k.of == t && k.count == count && k.element == s.Element && slices.Equal(k.counts, s.Counts) && slices.Equal(k.strides, s.Strides) {
			return k.view
		}
	}
	return nil
}

func (v *ViewCache) add(s *Section, count int64, t, view *Type) {
	const mostParts, mostBytes = 64, 16 << 10
	if v != nil && cap(view.room.parts) <= mostParts && view.Footprint() <= mostBytes {
		k := &v.recent[v.next]
		*k = cachedView{t, view, count, s.Element, append(k.counts[:0], s.Counts...), append(k.strides[:0], s.Strides...)}
		v.next = (v.next + 1) % len(v.recent)
	}
}

// Size returns the bytes of the packed form.
func (s *Section) Size() int64 {
	size := s.Element
	for _, count := range s.Counts {
		size *= count
	}
	return size
}

// Whole returns all of the section's bytes.
func (s *Section) Whole() Buffer {
	whole, _ := s.View(s.Size(), Predefined(std.BYTE))
	return whole
}

const mostRepeated = 16 << 20

// View returns where count items of t, laid over the packed form, really are. It has their type signature.
func (s *Section) View(count int64, t *Type) (Buffer, error) {
	if view := s.Cache.find(s, count, t); view != nil {
		return Buffer{s.Addr, 1, view}, nil
	}
	offset, length := Buffer{Count: count, Type: t}.Span()
	if length == 0 {
		return Buffer{s.Addr, count, t}, nil
	}
	if offset < 0 || offset+length > s.Size() {
		return Buffer{}, errs.New(std.ERR_BUFFER, "the array section has %d bytes, and the count and datatype reach from byte %d to %d",
			s.Size(), offset, offset+length)
	}
	// Only entries that overlap can outgrow the section, and the view takes memory for each.
	if size := count * t.size; size-length > mostRepeated {
		return Buffer{}, errs.New(std.ERR_COUNT, "the count and datatype take %d bytes from an array section of %d", size, s.Size())
	}
	view := new(Type)
	view.AsContiguous(Ordinary, count, t)
	m := sectionMap{Section: s, slabs: make([]shape, len(s.Counts)+1), found: view}
	m.slabs[0] = Predefined(std.BYTE).shape
	m.slabs[0].repeat(&m.arithmetic, s.Element, 1, &view.room)
	for dim, n := range s.Counts {
		m.slabs[dim+1] = m.slabs[dim]
		m.slabs[dim+1].repeat(&m.arithmetic, n, s.Strides[dim], &view.room)
	}
	m.follow(new(t.loop.repeated(count, t.extent)), 0)
	view.room.finish(&view.loop)
	if _, err := view.complete(&m.arithmetic); err != nil {
		return Buffer{}, err
	}
	s.Cache.add(s, count, t, view)
	return Buffer{s.Addr, 1, view}, nil
}

// A sectionMap collects the memory that runs of a section's packed form stand for.
type sectionMap struct {
	*Section
	arithmetic
	slabs []shape // an element, a column, a plane and so on
	found *Type
}

func (m *sectionMap) add(s *shape, count, stride, addr int64) {
	m.found.join(&m.arithmetic, s, count, stride, addr, &m.found.room)
}

func (m *sectionMap) follow(l *loop, base int64) {
	for i := range l.count {
		at := base + l.offset + i*l.stride
		switch {
		case l.inner != nil:
			m.follow(l.inner, at)
		case l.hasBlocks():
			m.cut(len(m.Counts), 0, at, l.size)
		}
		for j, part := range l.parts {
			if part.loop != nil {
				m.follow(part.loop, at+part.offset)
			} else {
				m.cut(len(m.Counts), 0, at+part.offset, partList(l.parts).size(j))
			}
		}
	}
}

// cut adds n packed bytes of the slab of that rank at addr, after the first skip: the end of a smaller
// slab, some whole ones, and the start of another.
func (m *sectionMap) cut(rank int, addr, skip, n int64) {
	if rank == 0 {
		m.add(&Predefined(std.BYTE).shape, n, 1, addr+skip)
		return
	}
	slab, stride := &m.slabs[rank-1], m.Strides[rank-1]
	addr += skip / slab.size * stride
	if skip %= slab.size; skip > 0 {
		head := min(n, slab.size-skip)
		m.cut(rank-1, addr, skip, head)
		addr, n = addr+stride, n-head
	}
	whole := n / slab.size
	if whole > 0 {
		m.add(slab, whole, stride, addr)
	}
	if tail := n % slab.size; tail > 0 {
		m.cut(rank-1, addr+whole*stride, 0, tail)
	}
}
