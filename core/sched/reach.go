package sched

import "dunlin/core/datatype"

// Reach returns how far from addr the steps go with the buffers that start in the size bytes there.
func (s *Schedule) Reach(addr uintptr, size int64) (reach int64) {
	for i := range s.steps {
		for _, b := range [...]datatype.Buffer{s.steps[i].dst, s.steps[i].src} {
			offset, length := b.Span()
			if start := int64(b.Addr-addr) + offset; length > 0 && start >= 0 && start <= size {
				reach = max(reach, start+length)
			}
		}
	}
	return reach
}
