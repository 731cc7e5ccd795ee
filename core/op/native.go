package op

import (
	"cmp"

	"dunlin/core/mem"
	"dunlin/core/std"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type realNumber interface{ integer | float32 | float64 }

type number interface {
	realNumber | complex64 | complex128
}

// operands returns slices that the compiler knows to be equally long, so loops check no bounds.
func operands[T any](in, inout uintptr, n int) (a, b []T) {
	return mem.Slice[T](in, n)[:n], mem.Slice[T](inout, n)[:n]
}

func reduceNumbers[T number](id int, in, inout uintptr, n int) {
	a, b := operands[T](in, inout, n)
	if id == std.PROD {
		for i := range a {
			b[i] *= a[i]
		}
		return
	}
	i := 0
	for ; i < n-3; i += 4 { // sums are most of all reductions
		x, y := a[i:i+4:i+4], b[i:i+4:i+4]
		y[0] += x[0]
		y[1] += x[1]
		y[2] += x[2]
		y[3] += x[3]
	}
	for ; i < n; i++ {
		b[i] += a[i]
	}
}

// reduceOrdered lets a NaN win and puts -0 below +0, as Go's min and max do. That makes them truly
// commutative, so ranks that combine the operands in different orders still agree.
func reduceOrdered[T realNumber](id int, in, inout uintptr, n int) {
	a, b := operands[T](in, inout, n)
	switch id {
	case std.MIN:
		for i := range a {
			b[i] = min(a[i], b[i])
		}
	case std.MAX:
		for i := range a {
			b[i] = max(a[i], b[i])
		}
	default:
		reduceNumbers[T](id, in, inout, n)
	}
}

func reduceIntegers[T integer](id int, in, inout uintptr, n int) {
	a, b := operands[T](in, inout, n)
	switch id {
	case std.SUM, std.PROD:
		reduceNumbers[T](id, in, inout, n)
	case std.BAND:
		for i := range a {
			b[i] &= a[i]
		}
	case std.BOR:
		for i := range a {
			b[i] |= a[i]
		}
	case std.BXOR:
		for i := range a {
			b[i] ^= a[i]
		}
	case std.LAND:
		for i := range a {
			b[i] = truth(a[i]) & truth(b[i])
		}
	case std.LOR:
		for i := range a {
			b[i] = truth(a[i] | b[i])
		}
	case std.LXOR:
		for i := range a {
			b[i] = truth(a[i]) ^ truth(b[i])
		}
	default:
		reduceOrdered[T](id, in, inout, n)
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
