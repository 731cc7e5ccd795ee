// Package vector has the reductions that vector instructions can do. They give the same values as op's loops.
package vector

import (
	"math/bits"

	"dunlin/core/datatype"
	"dunlin/core/std"
)

// A kernel is an operation on a format, for which there are vector instructions.
type kernel int

// Each row of integers goes by size.
const (
	noKernel kernel = iota
	andBits
	orBits
	xorBits
	sumInt8
	sumInt16
	sumInt32
	sumInt64
	minInt8
	minInt16
	minInt32
	minInt64
	maxInt8
	maxInt16
	maxInt32
	maxInt64
	minUint8
	minUint16
	minUint32
	minUint64
	maxUint8
	maxUint16
	maxUint32
	maxUint64
	sumFloat32
	sumFloat64
	prodFloat32
	prodFloat64
	minFloat32
	minFloat64
	maxFloat32
	maxFloat64
	prodInt32
	andTruths8
	orTruths8
	xorTruths8
	andTruths32
	orTruths32
	xorTruths32
)

const (
	// Unit is the bytes that a kernel takes at a time.
	Unit = 64
	// widestFrom keeps short reductions from AVX-512, for which some processors lower their clock.
	widestFrom = 4 << 10
)

func kernelFor(id int, t *datatype.Type) kernel {
	size, kind := kernel(bits.TrailingZeros64(uint64(t.Size()))), t.Kind()
	choose := func(sum, prod, least, most kernel) kernel {
		switch id {
		case std.SUM:
			return sum
		case std.PROD:
			return prod
		case std.MIN:
			return least
		case std.MAX:
			return most
		}
		return noKernel
	}
	switch {
	case id == std.BAND:
		return andBits
	case id == std.BOR:
		return orBits
	case id == std.BXOR:
		return xorBits
	case id >= std.LAND && id <= std.LXOR && size == 0:
		return andTruths8 + kernel(id-std.LAND)
	case id >= std.LAND && id <= std.LXOR && size == 2:
		return andTruths32 + kernel(id-std.LAND)
	case id == std.PROD && size == 2 && (kind == datatype.Signed || kind == datatype.Unsigned):
		return prodInt32
	case kind == datatype.Signed && size <= 3:
		return choose(sumInt8+size, noKernel, minInt8+size, maxInt8+size)
	case kind == datatype.Unsigned && size <= 3:
		return choose(sumInt8+size, noKernel, minUint8+size, maxUint8+size)
	case kind == datatype.Float && (size == 2 || size == 3):
		return choose(sumFloat32+size-2, prodFloat32+size-2, minFloat32+size-2, maxFloat32+size-2)
	case kind == datatype.Complex && (size == 3 || size == 4):
		return choose(sumFloat32+size-3, noKernel, noKernel, noKernel)
	}
	return noKernel
}

// Reduce sets out = left op right for as many of the n values as suit it, and returns their number.
func Reduce(id int, t *datatype.Type, left, right, out uintptr, n int) int {
	bytes := n * int(t.Size()) &^ (Unit - 1)
	if bytes == 0 || !hasAVX2 {
		return 0
	}
	switch k := kernelFor(id, t); {
	case k == noKernel:
		return 0
	case hasAVX512 && bytes >= widestFrom:
		reduceAVX512(k, left, right, out, bytes)
	default:
		reduceAVX2(k, left, right, out, bytes)
	}
	return bytes >> bits.TrailingZeros64(uint64(t.Size()))
}
