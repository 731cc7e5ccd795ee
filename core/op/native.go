package op

import (
	"cmp"
	"unsafe"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type realNumber interface{ integer | float32 | float64 }

// A Loop computes inout = in op inout on n values, for one operation and one format.
type Loop func(in, inout uintptr, n int)

// loops are those of a format that Go has, by operation.
type loops [std.LXOR - std.SUM + 1]Loop

func orderedLoops[T realNumber]() loops {
	return loops{0: sum[T], std.PROD - std.SUM: product[T], std.MIN - std.SUM: least[T], std.MAX - std.SUM: most[T]}
}

// integerLoops takes the loops for which the sign does not matter from U, the unsigned type of T's size.
func integerLoops[T, U integer]() loops {
	return loops{
		0: sum[U], std.PROD - std.SUM: product[U], std.MIN - std.SUM: least[T], std.MAX - std.SUM: most[T],
		std.BAND - std.SUM: andBits[U], std.BOR - std.SUM: orBits[U], std.BXOR - std.SUM: xorBits[U],
		std.LAND - std.SUM: andTruths[U], std.LOR - std.SUM: orTruths[U], std.LXOR - std.SUM: xorTruths[U],
	}
}

func complexLoops[T complex64 | complex128]() loops {
	return loops{0: sum[T], std.PROD - std.SUM: product[T]}
}

// operands returns slices that the compiler knows to be equally long, so loops check no bounds.
func operands[T any](in, inout uintptr, n int) (a, b []T) {
	return mem.Slice[T](in, n)[:n], mem.Slice[T](inout, n)[:n]
}

// The loops are small enough for the compiler to make each instance a function with no calls.

func sum[T realNumber | complex64 | complex128](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b += *a
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func product[T realNumber | complex64 | complex128](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b *= *a
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

// least and most let a NaN win and put -0 below +0, as Go's min and max do. That makes them truly
// commutative, so ranks that combine the operands in different orders still agree.
func least[T realNumber](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b = min(*a, *b)
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func most[T realNumber](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b = max(*a, *b)
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func andBits[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b &= *a
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func orBits[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b |= *a
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func xorBits[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b ^= *a
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func andTruths[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b = truth(*a) & truth(*b)
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func orTruths[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b = truth(*a | *b)
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

func xorTruths[T integer](in, inout uintptr, n int) {
	for ; n > 0; n-- {
		a, b := mem.At[T](in), mem.At[T](inout)
		*b = truth(*a) ^ truth(*b)
		in, inout = in+unsafe.Sizeof(*a), inout+unsafe.Sizeof(*a)
	}
}

// truth returns 0 or 1, which are also gfortran's .FALSE. and .TRUE..
func truth[T integer](x T) T {
	if x != 0 {
		return 1
	}
	return 0
}

func compare[T realNumber](a, b uintptr) int { return cmp.Compare(*mem.At[T](a), *mem.At[T](b)) }
