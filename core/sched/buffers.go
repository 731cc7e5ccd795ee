package sched

import (
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/mem"
)

// Buffers returns the memory, other than scratch, that the steps are known to read and to write.
func (s *Schedule) Buffers() (reads, writes []datatype.Buffer) {
	add := func(list []datatype.Buffer, b datatype.Buffer) []datatype.Buffer {
		offset, length := b.Span()
		holds := func(block []byte) bool { return b.Addr+uintptr(offset)-mem.Addr(block) < uintptr(len(block)) }
		if length == 0 || slices.ContainsFunc(s.scratch, holds) {
			return list
		}
		return append(list, b)
	}
	for i := range s.steps {
		reads, writes = add(reads, s.steps[i].src), add(writes, s.steps[i].dst)
	}
	return reads, writes
}
