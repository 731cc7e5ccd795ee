package datatype

import (
	"runtime"
	"sync"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A Buffer is Count items of Type in the program's memory. The zero Buffer is empty.
type Buffer struct {
	Addr  uintptr
	Count int64
	Type  *Type
}

// Bytes views b as MPI_BYTE. The caller keeps b alive.
func Bytes(b []byte) Buffer { return Buffer{mem.Addr(b), int64(len(b)), Predefined(std.BYTE)} }

// Size returns the number of packed bytes.
func (b Buffer) Size() int64 {
	if b.Count == 0 {
		return 0
	}
	return b.Count * b.Type.size
}

// isRun reports whether a buffer that is not empty is its own packed form.
func (b Buffer) isRun() bool { return b.Type.dense || b.Count == 1 && b.Type.loop.isRun() }

// Gapless reports whether Contiguous would succeed, for a buffer that may be in another process.
func (b Buffer) Gapless() bool { return b.Size() == 0 || b.isRun() }

// Contiguous returns the buffer's memory, if that is its packed form.
func (b Buffer) Contiguous() ([]byte, bool) {
	size := b.Size()
	if size == 0 {
		return nil, true
	}
	if !b.isRun() {
		return nil, false
	}
	return mem.Bytes(b.Addr+uintptr(b.Type.data.low), int(size)), true
}

// Slice returns count items, from item first on.
func (b Buffer) Slice(first, count int64) Buffer {
	if b.Type == nil {
		return b
	}
	return Buffer{b.Addr + uintptr(first*b.Type.extent), count, b.Type}
}

// Times returns n such buffers in a row as one, unless their size or bounds would not fit 64 bits.
func (b Buffer) Times(n int64) (_ Buffer, fits bool) {
	if b.Size() == 0 {
		return b, true
	}
	var a arithmetic
	b.Count = a.mul(b.Count, n)
	return b, !a.overflowed && b.Type.Holds(b.Count)
}

// Span returns the memory that the data touches, relative to Addr. A block of length bytes at
// address p has room for a buffer of the same layout, whose Addr is p - offset.
func (b Buffer) Span() (offset, length int64) {
	if b.Size() == 0 {
		return 0, 0
	}
	touched := b.Type.data.repeated(new(arithmetic), b.Count, b.Type.extent)
	return touched.low, touched.high - touched.low
}

// A stage holds packed bytes on their way between two layouts, and fits the first-level cache.
type stage [8 << 10]byte

var stages = sync.Pool{New: func() any { return new(stage) }}

// Pack fills dst with the buffer's first bytes, as far as they go, and returns their number.
func (b Buffer) Pack(dst []byte) int {
	n := min(int64(len(dst)), b.Size())
	b.Move(mem.Addr(dst), n, false)
	runtime.KeepAlive(dst)
	return int(n)
}

// Unpack stores src as the buffer's first bytes, as far as they fit, and returns their number.
func (b Buffer) Unpack(src []byte) int {
	n := min(int64(len(src)), b.Size())
	b.Move(mem.Addr(src), n, true)
	runtime.KeepAlive(src)
	return int(n)
}

// Move packs the buffer's first n bytes to an address, or unpacks them from there. n is at most Size.
func (b Buffer) Move(packed uintptr, n int64, unpacking bool) {
	switch {
	case n == 0:
	case !b.isRun():
		b.Type.move(b.Addr, b.Count, packed, 0, n, unpacking)
	case unpacking:
		copyRun(b.Addr+uintptr(b.Type.data.low), packed, n)
	default:
		copyRun(packed, b.Addr+uintptr(b.Type.data.low), n)
	}
}

// Copy copies as many packed bytes as both buffers have. Their data must not overlap.
func Copy(dst, src Buffer) {
	switch n := min(dst.Size(), src.Size()); {
	case n == 0:
	case src.isRun():
		dst.Move(src.Addr+uintptr(src.Type.data.low), n, true)
	case dst.isRun():
		src.Move(dst.Addr+uintptr(dst.Type.data.low), n, false)
	default:
		copyStaged(dst, src, n)
	}
}

func copyStaged(dst, src Buffer, size int64) {
	s := stages.Get().(*stage)
	for done := int64(0); done < size; done += int64(len(s)) {
		n := min(size-done, int64(len(s)))
		src.Type.move(src.Addr, src.Count, mem.Addr(s[:]), done, n, false)
		dst.Type.move(dst.Addr, dst.Count, mem.Addr(s[:]), done, n, true)
	}
	stages.Put(s)
}
