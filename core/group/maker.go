package group

import "slices"

// A Maker makes groups from others. It remembers a few small ones, so that a program which makes the same
// again, as for each epoch of a window, leaves no garbage. A nil Maker remembers none.
type Maker struct {
	recent [16]*Group
	list   []Process // memory for a builder
}

// mostRemembered is the most members that a Maker keeps in a list.
const mostRemembered = 256

// A builder collects a group's members, and lists them only if they are not evenly spaced.
type builder struct {
	size          int
	first, stride Process
	members       []Process // empty, or all of them
}

func (m *Maker) begin() (b builder) {
	if m != nil {
		b.members = m.list[:0]
	}
	return b
}

func (b *builder) add(p Process) {
	switch {
	case b.size == 0:
		b.first, b.stride = p, 1
	case b.size == 1:
		b.stride = p - b.first
	case len(b.members) > 0 || p != b.first+Process(b.size)*b.stride:
		b.list(p)
	}
	b.size++
}

func (b *builder) list(p Process) {
	for rank := len(b.members); rank < b.size; rank++ {
		b.members = append(b.members, b.first+Process(rank)*b.stride)
	}
	b.members = append(b.members, p)
}

// addFrom adds the members of g that other has, or those that it lacks.
func (b *builder) addFrom(g, other *Group, shared bool) {
	for rank := range g.size {
		if p := g.Process(rank); other.Contains(p) == shared {
			b.add(p)
		}
	}
}

var empty = Range(0)

func (m *Maker) finish(b *builder) *Group {
	switch {
	case b.size == 0:
		return empty
	case m == nil || len(b.members) > mostRemembered:
		return b.newGroup()
	}
	m.list = b.members
	slot := &m.recent[uint32(Process(b.size)+b.first<<8+b.stride<<20)*0x9e3779b1>>28]
	// One with a layout is not used again: a number may have passed to a process on another host.
	if g := *slot; g == nil || g.size != b.size || g.first != b.first || g.stride != b.stride ||
		!slices.Equal(g.members, b.members) || g.layout.Load() != nil {
		*slot = b.newGroup()
	}
	return *slot
}

func (b *builder) newGroup() *Group {
	g := &Group{size: b.size, first: b.first, stride: b.stride}
	if len(b.members) > 0 {
		g.members = slices.Clone(b.members)
	}
	return g
}

// Union returns the members of g, and then those of other that g lacks.
func (m *Maker) Union(g, other *Group) *Group {
	b := m.begin()
	b.size, b.first, b.stride, b.members = g.size, g.first, g.stride, append(b.members, g.members...)
	b.addFrom(other, g, false)
	return m.finish(&b)
}

// Intersection returns the members of g that other has.
func (m *Maker) Intersection(g, other *Group) *Group { return m.filter(g, other, true) }

// Difference returns the members of g that other lacks.
func (m *Maker) Difference(g, other *Group) *Group { return m.filter(g, other, false) }

func (m *Maker) filter(g, other *Group, shared bool) *Group {
	b := m.begin()
	b.addFrom(g, other, shared)
	return m.finish(&b)
}
