package datatype

// A loop says where data lies, in pack order and without regard to its types: count bodies,
// stride bytes apart, the first at offset. A body is the inner loop, or else the parts, or else
// one gap-free block. Loops share their bodies, and the zero loop is empty.
//
// Offsets may wrap around, as addresses do; shapes see to it that the final sums are in range.
type loop struct {
	offset, count, stride int64
	size                  int64 // the packed bytes of one body
	inner                 *loop
	parts                 []part
}

// A part is one member of an irregular body.
type part struct {
	offset int64
	end    int64 // the packed bytes up to and including this part, so that a search can find it
	loop   *loop // nil for a gap-free run
}

func run(offset, size int64) loop { return loop{offset: offset, count: 1, size: size} }

func (l *loop) hasBlocks() bool { return l.inner == nil && l.parts == nil }

func (l *loop) isRun() bool { return l.count == 1 && l.hasBlocks() }

// merge makes a loop that is not empty count copies of itself, stride bytes apart, if that needs no
// loop around it. So the innermost loop is as long as can be.
func (l *loop) merge(count, stride int64) bool {
	switch {
	case count == 1:
	case l.isRun() && stride == l.size:
		l.size *= count
	case l.count == 1:
		l.count, l.stride = count, stride
	case l.count*l.stride == stride:
		l.count *= count
	default:
		return false
	}
	return true
}

// repeated returns count copies of l, stride bytes apart. The result may point to l.
func (l *loop) repeated(count, stride int64) loop {
	if count == 0 || l.size == 0 {
		return loop{}
	}
	if merged := *l; merged.merge(count, stride) {
		return merged
	}
	return loop{count: count, stride: stride, size: l.count * l.size, inner: l}
}

// repeat is repeated in place, for a positive count.
func (l *loop) repeat(count, stride int64, room *storage) {
	if l.size != 0 && !l.merge(count, stride) {
		l.inner = room.keep(l)
		l.offset, l.count, l.stride, l.size, l.parts = 0, count, stride, l.count*l.size, nil
	}
}

// sameAs reports whether two loops have equal fields and share their body.
func (l *loop) sameAs(m *loop) bool {
	return l.offset == m.offset && l.count == m.count && l.stride == m.stride && l.size == m.size &&
		l.inner == m.inner && len(l.parts) == len(m.parts) && (l.parts == nil || &l.parts[0] == &m.parts[0])
}

// A partList is the parts of an irregular body.
type partList []part

// start returns the packed bytes that come before part i.
func (p partList) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return p[i-1].end
}

func (p partList) size(i int) int64 { return p[i].end - p.start(i) }

// stride reports whether the parts are alike and evenly spaced, as when a program describes a
// vector by listing its blocks.
func (p partList) stride() (stride int64, regular bool) {
	if len(p) > 1 {
		stride = p[1].offset - p[0].offset
	}
	first := &p[0]
	inner, size, offset, end := first.loop, first.end, first.offset, first.end
	for i := 1; i < len(p); i++ {
		if offset, end = offset+stride, end+size; p[i].offset != offset || p[i].end != end || p[i].loop != inner {
			return 0, false
		}
	}
	return stride, true
}
