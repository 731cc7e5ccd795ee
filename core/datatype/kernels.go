package datatype

import "dunlin/core/mem"

// longRun is the length from which mem.Copy is worth its call.
const longRun = 256

func copyRun(dst, src uintptr, n int64) {
	if to, from := mem.Bytes(dst, int(n)), mem.Bytes(src, int(n)); n < longRun {
		copy(to, from)
	} else {
		mem.Copy(to, from)
	}
}

func copyValue[T any](dst, src uintptr) { *mem.At[T](dst) = *mem.At[T](src) }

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
	case size <= 32:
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

// copyEnds copies each block as two values that may overlap, the second at offset last.
func copyEnds[T any](dst, dstStride, src, srcStride, last uintptr, count int64) {
	for range count {
		*mem.At[T](dst) = *mem.At[T](src)
		*mem.At[T](dst + last) = *mem.At[T](src + last)
		dst, src = dst+dstStride, src+srcStride
	}
}
