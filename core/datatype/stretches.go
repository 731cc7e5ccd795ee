package datatype

// Stretches yields the addresses and lengths of the memory that the data lies in, in pack order.
func (b Buffer) Stretches(yield func(addr uintptr, size int64) bool) {
	if b.Size() > 0 {
		items := b.Type.loop.repeated(b.Count, b.Type.extent)
		items.stretches(b.Addr, yield)
	}
}

func (l *loop) stretches(base uintptr, yield func(uintptr, int64) bool) bool {
	for i := range l.count {
		body := base + uintptr(l.offset+i*l.stride)
		if l.hasBlocks() && !yield(body, l.size) || l.inner != nil && !l.inner.stretches(body, yield) {
			return false
		}
		for j, p := range l.parts {
			at := body + uintptr(p.offset)
			if p.loop == nil && !yield(at, partList(l.parts).size(j)) || p.loop != nil && !p.loop.stretches(at, yield) {
				return false
			}
		}
	}
	return true
}
