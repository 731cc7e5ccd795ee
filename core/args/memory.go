package args

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// This file checks that the memory which a count or displacement names is there.

const (
	// LargeData is the size from which a look at the address space costs nothing beside moving the data.
	LargeData = 256 << 20
	// LargeRoom is the same for a receive that may get less. Programs pass any large count for "enough".
	LargeRoom = 64 << 30
)

// CheckMemory checks memory that a call is going to use, within the buffer that the program passed as base.
// An absurd size is refused from large on.
func (p *Checker) CheckMemory(base uintptr, b datatype.Buffer, large int64, names *Names) error {
	if len(p.copies) == 0 && b.Size() < large {
		return nil
	}
	return p.checkReach(base, b, large, names)
}

func (p *Checker) checkReach(base uintptr, b datatype.Buffer, large int64, names *Names) error {
	for _, c := range p.copies {
		if c.Addr() == base {
			return c.claim(b)
		}
	}
	if b.Size() >= large && !isMapped(b) {
		return errs.Arg(std.ERR_COUNT, names[1], "that makes %d bytes, and the process's memory at %s ends before that", b.Size(), names[0])
	}
	return nil
}

// isMapped reports whether a buffer is in the address space. A datatype's gaps need not be.
func isMapped(b datatype.Buffer) bool {
	offset, length := b.Span()
	start := b.Addr + uintptr(offset)
	if b.Gapless() {
		return mem.Mapped(start, length)
	}
	return mem.Mapped(start, 1) && mem.Mapped(start+uintptr(length)-1, 1)
}

// checkBlocksMemory is CheckMemory for n blocks in a row, of which b is the first.
func (p *Checker) checkBlocksMemory(b datatype.Buffer, n int, large int64, names *Names) error {
	all, fits := b.Times(int64(n))
	if !fits {
		return errs.Arg(std.ERR_COUNT, names[1], "%d blocks of that many elements of %d bytes do not fit in memory", n, b.Type.Size())
	}
	return p.CheckMemory(b.Addr, all, large, names)
}
