package sched

import (
	"slices"

	"dunlin/core/datatype"
	"dunlin/fabric/sys/mem"
)

// Buffers returns the memory, other than scratch, that the steps are known to read and to write.
func (s *Schedule) Buffers() (reads, writes []datatype.Buffer) {
	add := func(list []datatype.Buffer, b datatype.Buffer) []datatype.Buffer {
		if b.Size() == 0 || s.isScratch(firstByte(b)) {
			return list
		}
		return append(list, b)
	}
	for i := range s.steps {
		reads, writes = add(reads, s.steps[i].src), add(writes, s.steps[i].dst)
	}
	return reads, writes
}

// firstByte returns the lowest address in the first item of a buffer that is not empty.
func firstByte(b datatype.Buffer) uintptr {
	low, _ := b.Type.TrueExtent()
	return b.Addr + uintptr(low)
}

func (s *Schedule) isScratch(at uintptr) bool {
	return slices.ContainsFunc(s.scratch, func(block []byte) bool { return at-mem.Addr(block) < uintptr(len(block)) })
}
