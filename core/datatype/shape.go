package datatype

// An interval is the range of some displacements. The zero interval has none.
type interval struct {
	low, high int64
	present   bool
}

func point(at int64) interval { return interval{at, at, true} }

// cover extends i over copies of j that are moved by anything from least to most.
func (i *interval) cover(a *arithmetic, j *interval, least, most int64) {
	if !j.present {
		return
	}
	low, high := a.add(j.low, least), a.add(j.high, most)
	if i.present {
		low, high = min(low, i.low), max(high, i.high)
	}
	i.low, i.high, i.present = low, high, true
}

// stretch moves the two ends.
func (i *interval) stretch(a *arithmetic, low, high int64) {
	if i.present {
		i.low, i.high = a.add(i.low, low), a.add(i.high, high)
	}
}

func (i interval) repeated(a *arithmetic, count, stride int64) interval {
	if !i.present || count == 0 {
		return interval{}
	}
	reach := a.mul(count-1, stride)
	i.stretch(a, min(reach, 0), max(reach, 0))
	return i
}

// A shape is a type map without its types: where the data and the bound markers lie.
type shape struct {
	size  int64
	align int64 // the strictest alignment of any element; 0 without data
	data  interval
	marks
	loop loop
}

// marks are what bounds a type besides its data. Most types have none.
type marks struct {
	lower, upper interval // the markers
	padding      interval // where the members that were rounded up end
}

func (m *marks) any() bool { return m.lower.present || m.upper.present || m.padding.present }

// entries returns the range of the data and the marks.
func (s *shape) entries() interval {
	all := s.data
	if s.any() {
		var a arithmetic
		all.cover(&a, &s.lower, 0, 0)
		all.cover(&a, &s.upper, 0, 0)
		all.cover(&a, &s.padding, 0, 0)
	}
	return all
}

// bounds applies the standard's definition of the lower bound and the extent to the whole type map,
// so a marker outranks data however deeply it is nested. Beyond that a type covers its members' padding,
// as in every other MPI. That matters only for a member at an unaligned displacement.
func (s *shape) bounds(a *arithmetic) (lb, extent int64) {
	a.length(s.data) // the true extent has to fit as well
	if s.lower.present && s.upper.present {
		return s.lower.low, a.sub(s.upper.high, s.lower.low)
	}
	lb, high := s.data.low, s.data.high
	if s.any() {
		entries := s.entries()
		if lb, high = entries.low, entries.high; s.lower.present {
			lb = s.lower.low
		}
		if s.upper.present {
			return lb, a.sub(s.upper.high, lb)
		}
	}
	extent = a.roundUp(a.sub(high, lb), max(s.align, 1))
	if end := a.add(lb, extent); end > high {
		s.padding = point(end)
	}
	return lb, extent
}

// repeat makes s count copies of itself, stride bytes apart.
func (s *shape) repeat(a *arithmetic, count, stride int64, room *storage) {
	if count <= 1 {
		if count == 0 {
			*s = shape{}
		}
		return
	}
	s.size = a.mul(s.size, count)
	if s.data.present || s.any() {
		reach := a.mul(count-1, stride)
		s.stretch(a, min(reach, 0), max(reach, 0))
	}
	s.loop.repeat(count, stride, room)
}

func (s *shape) stretch(a *arithmetic, low, high int64) {
	s.data.stretch(a, low, high)
	if s.any() {
		s.lower.stretch(a, low, high)
		s.upper.stretch(a, low, high)
		s.padding.stretch(a, low, high)
	}
}

func (s *shape) shift(a *arithmetic, by int64) {
	s.stretch(a, by, by)
	s.loop.offset += by
}

// resize replaces all markers with two new ones.
func (s *shape) resize(a *arithmetic, lb, extent int64) {
	s.lower, s.upper, s.padding = point(lb), point(a.add(lb, extent)), interval{}
}

// join adds count copies of m, stride bytes apart, to a shape that began empty and whose parts room
// is collecting. count is positive.
func (s *shape) join(a *arithmetic, m *shape, count, stride, displacement int64, room *storage) {
	size, least, most := m.size, displacement, displacement
	if count > 1 {
		reach := a.mul(count-1, stride)
		size, least, most = a.mul(size, count), a.add(least, min(reach, 0)), a.add(most, max(reach, 0))
	}
	s.size, s.align = a.add(s.size, size), max(s.align, m.align)
	s.data.cover(a, &m.data, least, most)
	if m.any() {
		s.lower.cover(a, &m.lower, least, most)
		s.upper.cover(a, &m.upper, least, most)
		s.padding.cover(a, &m.padding, least, most)
	}
	switch l := &m.loop; {
	case m.size == 0:
	case l.isRun() && (count == 1 || stride == l.size):
		room.addRun(displacement+l.offset, size)
	default:
		room.addCopies(l, count, stride, displacement)
	}
}
