package op

import (
	"cmp"
	"math"

	"github.com/x448/float16"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A half is a floating-point number of 16 bits. A float32 has over twice its precision, so a sum or
// product that is rounded to a float32 first still comes out correctly rounded.
type half[T any] interface {
	~uint16
	float() float32
	nearest(float32) T
}

type binary16 uint16

func (h binary16) float() float32 { return float16.Float16(h).Float32() }

func (binary16) nearest(x float32) binary16 { return binary16(float16.Fromfloat32(x)) }

type bfloat16 uint16

func (h bfloat16) float() float32 { return math.Float32frombits(uint32(h) << 16) }

func (bfloat16) nearest(x float32) bfloat16 {
	if x != x {
		return 0x7fc0
	}
	bits := math.Float32bits(x)
	return bfloat16((bits + 0x7fff + bits>>16&1) >> 16) // ties go to even
}

func reduceHalves[T half[T]](id int, in, inout uintptr, n int) {
	a, b := operands[T](in, inout, n)
	for i, left := range a {
		switch x, y := left.float(), b[i].float(); id {
		case std.SUM:
			b[i] = left.nearest(x + y)
		case std.PROD:
			b[i] = left.nearest(x * y)
		case std.MIN:
			b[i] = left.nearest(min(x, y))
		case std.MAX:
			b[i] = left.nearest(max(x, y))
		}
	}
}

func reduceComplexHalves(id int, in, inout uintptr, n int) {
	if id == std.SUM {
		reduceHalves[binary16](id, in, inout, 2*n)
		return
	}
	a, b := operands[[2]binary16](in, inout, n)
	for i, left := range a {
		product := complex(left[0].float(), left[1].float()) * complex(b[i][0].float(), b[i][1].float())
		b[i] = [2]binary16{left[0].nearest(real(product)), left[1].nearest(imag(product))}
	}
}

func compareHalves[T half[T]](a, b uintptr) int {
	return cmp.Compare((*mem.At[T](a)).float(), (*mem.At[T](b)).float())
}
