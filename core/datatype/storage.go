package datatype

import "slices"

// A storage holds the inner loops and the one list of parts that a constructor makes. A type that is
// built again uses the same memory.
type storage struct {
	loops  []loop
	parts  partList
	runEnd int64 // where the last part ends, if it is a run
}

// empty drops the contents, and leaves no pointer to a loop anywhere in the parts' memory.
func (s *storage) empty() {
	if len(s.loops) > 0 {
		clear(s.loops)
		clear(s.parts)
	}
	s.loops, s.parts = s.loops[:0], s.parts[:0]
}

// keep returns a lasting copy of l.
func (s *storage) keep(l *loop) *loop {
	s.loops = append(s.loops, *l)
	return &s.loops[len(s.loops)-1]
}

// addRun adds a gap-free part that is not empty. Runs that touch become one.
func (s *storage) addRun(offset, size int64) {
	end, touches := size, offset == s.runEnd
	if s.runEnd = offset + size; len(s.parts) > 0 {
		last := &s.parts[len(s.parts)-1]
		if end += last.end; touches && last.loop == nil {
			last.end = end
			return
		}
	}
	s.parts = append(s.parts, part{offset: offset, end: end})
}

// add adds a loop that is not empty as a part. Equal neighbours share a copy of their loop.
func (s *storage) add(l *loop, displacement int64) {
	if l.isRun() {
		s.addRun(displacement+l.offset, l.size)
		return
	}
	next := part{offset: displacement, end: l.count * l.size}
	if len(s.parts) > 0 {
		last := &s.parts[len(s.parts)-1]
		if next.end += last.end; last.loop != nil && last.loop.sameAs(l) {
			next.loop = last.loop
		}
	}
	if next.loop == nil {
		next.loop = s.keep(l)
	}
	s.parts = append(s.parts, next)
}

// addCopies adds count copies of l, stride bytes apart, as one part. That may point to l.
func (s *storage) addCopies(l *loop, count, stride, displacement int64) {
	copies := l.repeated(count, stride)
	s.add(&copies, displacement)
}

// finish makes l the simplest loop over the parts.
func (s *storage) finish(l *loop) {
	const long = 1024 // from which unused room matters
	p := s.parts
	*l = loop{}
	if len(p) == 0 {
		return
	}
	stride, regular := p.stride()
	if !regular {
		if cap(p) > long && len(p) < cap(p)/2 {
			s.parts = slices.Clone(p)
		}
		l.count, l.size, l.parts = 1, p[len(p)-1].end, s.parts
		return
	}
	if p[0].loop != nil {
		*l = *p[0].loop
	} else {
		l.count, l.size = 1, p[0].end
	}
	l.repeat(int64(len(p)), stride, s)
	if l.offset += p[0].offset; cap(p) > long {
		s.parts = nil
	}
}
