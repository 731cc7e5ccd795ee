package datatype

import "dunlin/fabric/sys/mem"

const (
	shortRun = 32  // the most that two moves copy
	longRun  = 256 // the length from which mem.Copy is worth its call
)

func copyRun(dst, src uintptr, n int64) {
	switch size := uintptr(n); {
	case size-8 <= 8:
		copyBothEnds[uint64](dst, src, size-8)
	case size-4 < 4:
		copyBothEnds[uint32](dst, src, size-4)
	case size < longRun:
		copy(mem.Bytes(dst, int(n)), mem.Bytes(src, int(n)))
	default:
		mem.Copy(mem.Bytes(dst, int(n)), mem.Bytes(src, int(n)))
	}
}

func copyValue[T any](dst, src uintptr) { *mem.At[T](dst) = *mem.At[T](src) }

// copyBothEnds copies two values that may overlap, the second at offset last.
func copyBothEnds[T any](dst, src, last uintptr) {
	*mem.At[T](dst) = *mem.At[T](src)
	*mem.At[T](dst + last) = *mem.At[T](src + last)
}

// copyBlocks copies count blocks of size bytes. Neither side need be aligned.
func copyBlocks(dst, dstStride, src, srcStride uintptr, size, count int64) {
	if count > 16 {
		done := mem.CopyStrided(dst, dstStride, src, srcStride, size, count)
		dst, src, count = dst+uintptr(done)*dstStride, src+uintptr(done)*srcStride, count-done
	}
	switch {
	case size == 8:
		copyValues[uint64](dst, dstStride, src, srcStride, count)
	case size == 4:
		copyValues[uint32](dst, dstStride, src, srcStride, count)
	case size == 16:
		copyValues[[16]byte](dst, dstStride, src, srcStride, count)
	case size == 1:
		copyValues[uint8](dst, dstStride, src, srcStride, count)
	case size == 2:
		copyValues[uint16](dst, dstStride, src, srcStride, count)
	case size < 4:
		copyEnds[uint16](dst, dstStride, src, srcStride, uintptr(size-2), count)
	case size < 8:
		copyEnds[uint32](dst, dstStride, src, srcStride, uintptr(size-4), count)
	case size < 16:
		copyEnds[uint64](dst, dstStride, src, srcStride, uintptr(size-8), count)
	case size <= shortRun:
		copyEnds[[16]byte](dst, dstStride, src, srcStride, uintptr(size-16), count)
	default:
		for range count {
			copyRun(dst, src, size)
			dst, src = dst+dstStride, src+srcStride
		}
	}
}

func copyValues[T any](dst, dstStride, src, srcStride uintptr, count int64) {
	for ; count >= 4; count -= 4 {
		*mem.At[T](dst) = *mem.At[T](src)
		*mem.At[T](dst + dstStride) = *mem.At[T](src + srcStride)
		dst, src = dst+2*dstStride, src+2*srcStride
		*mem.At[T](dst) = *mem.At[T](src)
		*mem.At[T](dst + dstStride) = *mem.At[T](src + srcStride)
		dst, src = dst+2*dstStride, src+2*srcStride
	}
	for range count {
		*mem.At[T](dst) = *mem.At[T](src)
		dst, src = dst+dstStride, src+srcStride
	}
}

// copyEnds is copyBothEnds for each block.
func copyEnds[T any](dst, dstStride, src, srcStride, last uintptr, count int64) {
	for range count {
		copyBothEnds[T](dst, src, last)
		dst, src = dst+dstStride, src+srcStride
	}
}
