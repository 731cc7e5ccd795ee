package datatype

// A mover copies between a loop's memory and consecutive packed bytes. It keeps no place in the
// loop: any packed position is found again with a division or a search at each level.
type mover struct {
	packed    uintptr // advances
	unpacking bool
}

// move moves n packed bytes of count items at addr, after the first skip. n is positive.
func (t *Type) move(addr uintptr, count int64, packed uintptr, skip, n int64, unpacking bool) {
	m, l := mover{packed, unpacking}, &t.loop
	switch {
	case count > 1:
		items := l.repeated(count, t.extent)
		m.loop(&items, addr, skip, n)
	case n == t.size && l.hasBlocks():
		m.blocks(packed, l.size, addr+uintptr(l.offset), l.stride, l.size, l.count)
	case l.count == 1 && l.parts != nil:
		m.parts(l.parts, addr+uintptr(l.offset), skip, n)
	default:
		m.loop(l, addr, skip, n)
	}
}

// loop moves n of the packed bytes of l, after the first skip.
func (m *mover) loop(l *loop, base uintptr, skip, n int64) {
	addr := base + uintptr(l.offset)
	if l.count == 1 {
		m.body(l, addr, skip, n)
		return
	}
	if skip > 0 {
		addr += uintptr(skip / l.size * l.stride)
		if skip %= l.size; skip > 0 {
			head := min(n, l.size-skip)
			m.body(l, addr, skip, head)
			addr += uintptr(l.stride)
			n -= head
		}
	}
	whole, tail := l.count, int64(0)
	if n != whole*l.size {
		whole, tail = n/l.size, n%l.size
	}
	m.bodies(l, addr, whole)
	if tail > 0 {
		m.body(l, addr+uintptr(whole*l.stride), 0, tail)
	}
}

// Arrays of small structures move one field at a time, in batches that stay in the cache.
const (
	fieldwiseParts = 16
	fieldwiseSize  = 256
	fieldwiseBatch = 64
)

// bodies moves count whole bodies of l.
func (m *mover) bodies(l *loop, addr uintptr, count int64) {
	switch {
	case l.hasBlocks():
		m.blocks(m.packed, l.size, addr, l.stride, l.size, count)
		m.packed += uintptr(count * l.size)
	case count > 2 && l.size <= fieldwiseSize && hasFewRuns(l.parts):
		for ; count > 0; count -= fieldwiseBatch {
			m.fields(l, addr, min(count, fieldwiseBatch))
			addr += uintptr(fieldwiseBatch * l.stride)
		}
	default:
		for range count {
			m.body(l, addr, 0, l.size)
			addr += uintptr(l.stride)
		}
	}
}

func hasFewRuns(parts []part) bool {
	if len(parts) == 0 || len(parts) > fieldwiseParts {
		return false
	}
	for i := range parts {
		if parts[i].loop != nil {
			return false
		}
	}
	return true
}

func (m *mover) fields(l *loop, addr uintptr, count int64) {
	var start int64
	for _, p := range l.parts {
		m.blocks(m.packed+uintptr(start), l.size, addr+uintptr(p.offset), l.stride, p.end-start, count)
		start = p.end
	}
	m.packed += uintptr(count * l.size)
}

// body moves n of the packed bytes of one body of l, after the first skip.
func (m *mover) body(l *loop, addr uintptr, skip, n int64) {
	switch {
	case l.inner != nil:
		m.loop(l.inner, addr, skip, n)
	case l.parts != nil:
		m.parts(l.parts, addr, skip, n)
	default:
		m.run(addr+uintptr(skip), n)
	}
}

func (m *mover) parts(parts partList, addr uintptr, position, n int64) {
	i := 0
	if position > 0 {
		i = parts.find(position)
	}
	skip := position - parts.start(i)
	for end := position + n; position < end; i++ {
		if skip == 0 && parts[i].end-position <= shortRun {
			i += m.values(parts[i:], addr, position, end)
			if position = parts.start(i); position == end {
				return
			}
		}
		p := &parts[i]
		length := min(p.end, end) - position
		if p.loop == nil {
			m.run(addr+uintptr(p.offset+skip), length)
		} else {
			m.loop(p.loop, addr+uintptr(p.offset), skip, length)
		}
		position, skip = p.end, 0
	}
}

// values moves the leading parts that are short runs, as most of an index list's are, and returns
// their number. It makes no calls, so its state stays in registers.
func (m *mover) values(parts []part, addr uintptr, position, end int64) (moved int) {
	packed, unpacking := m.packed, m.unpacking
scan:
	for ; moved < len(parts); moved++ {
		p := &parts[moved]
		if p.loop != nil || p.end > end {
			break
		}
		dst, src := packed, addr+uintptr(p.offset)
		if unpacking {
			dst, src = src, dst
		}
		switch size := uintptr(p.end - position); {
		case size == 8:
			copyValue[uint64](dst, src)
		case size == 4:
			copyValue[uint32](dst, src)
		case size > shortRun:
			break scan
		case size >= 16:
			copyBothEnds[[16]byte](dst, src, size-16)
		case size > 8:
			copyBothEnds[uint64](dst, src, size-8)
		case size > 4:
			copyBothEnds[uint32](dst, src, size-4)
		case size > 1:
			copyBothEnds[uint16](dst, src, size-2)
		default:
			copyValue[uint8](dst, src)
		}
		packed, position = packed+uintptr(p.end-position), p.end
	}
	m.packed = packed
	return moved
}

func (m *mover) run(addr uintptr, n int64) {
	dst, src := m.packed, addr
	if m.unpacking {
		dst, src = src, dst
	}
	m.packed += uintptr(n)
	copyRun(dst, src, n)
}

func (m *mover) blocks(packed uintptr, packedStride int64, addr uintptr, stride, size, count int64) {
	if m.unpacking {
		packed, packedStride, addr, stride = addr, stride, packed, packedStride
	}
	copyBlocks(packed, uintptr(packedStride), addr, uintptr(stride), size, count)
}
