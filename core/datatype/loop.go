package datatype

import "slices"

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

// repeated returns count copies of l, stride bytes apart. It nests only when it cannot merge,
// so the innermost loop is as long as can be.
func (l *loop) repeated(count, stride int64) loop {
	merged := *l
	switch {
	case count == 0 || l.size == 0:
		return loop{}
	case count == 1:
	case l.isRun() && stride == l.size:
		merged.size *= count
	case l.count == 1:
		merged.count, merged.stride = count, stride
	case l.count*l.stride == stride:
		merged.count *= count
	default:
		return loop{count: count, stride: stride, size: l.count * l.size, inner: l}
	}
	return merged
}

// sameAs reports whether two loops have equal fields and share their body.
func (l *loop) sameAs(m *loop) bool {
	return l.offset == m.offset && l.count == m.count && l.stride == m.stride && l.size == m.size &&
		l.inner == m.inner && len(l.parts) == len(m.parts) && (l.parts == nil || &l.parts[0] == &m.parts[0])
}

// A partList collects the parts of an irregular body.
type partList []part

// append adds a loop that is not empty. Runs that touch become one, and equal neighbours share a
// copy of their loop.
func (p *partList) append(l *loop, displacement int64) {
	parts := *p
	var last *part
	next := part{offset: displacement, end: l.count * l.size}
	if len(parts) > 0 {
		last = &parts[len(parts)-1]
		next.end += last.end
	}
	switch {
	case l.isRun():
		next.offset += l.offset
		if last != nil && last.loop == nil && last.offset+parts.size(len(parts)-1) == next.offset {
			last.end = next.end
			return
		}
	case last != nil && last.loop != nil && last.loop.sameAs(l):
		next.loop = last.loop
	default:
		next.loop = new(*l)
	}
	*p = append(parts, next)
}

// start returns the packed bytes that come before part i.
func (p partList) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return p[i-1].end
}

func (p partList) size(i int) int64 { return p[i].end - p.start(i) }

// loop returns the simplest loop over the parts.
func (p partList) loop() loop {
	if len(p) == 0 {
		return loop{}
	}
	stride, regular := p.stride()
	if !regular {
		if len(p) < cap(p)/2 {
			p = slices.Clone(p)
		}
		return loop{count: 1, size: p[len(p)-1].end, parts: p}
	}
	body := p[0].loop
	if body == nil {
		body = new(run(0, p[0].end))
	}
	l := body.repeated(int64(len(p)), stride)
	l.offset += p[0].offset
	return l
}

// stride reports whether the parts are alike and evenly spaced, as when a program describes a
// vector by listing its blocks.
func (p partList) stride() (stride int64, regular bool) {
	if len(p) > 1 {
		stride = p[1].offset - p[0].offset
	}
	for i := 1; i < len(p); i++ {
		if p[i].loop != p[0].loop || p.size(i) != p[0].end || p[i].offset-p[i-1].offset != stride {
			return 0, false
		}
	}
	return stride, true
}
