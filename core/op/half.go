package op

import (
	"cmp"
	"math"

	"dunlin/core/mem"
	"dunlin/core/std"
)

// A half is an IEEE binary16 number. The sum or product of two is exact as a float64, so results
// are rounded only once.
type half uint16

const (
	halfSign         = 0x8000
	halfInfinity     = 0x7c00
	halfNaN          = 0x7e00
	halfFractionBits = 10
	halfLeastPower   = -24 // of the smallest subnormal number
)

func (h half) float() float64 {
	var x float64
	switch magnitude := int(h &^ halfSign); {
	case magnitude > halfInfinity:
		x = math.NaN()
	case magnitude == halfInfinity:
		x = math.Inf(1)
	default:
		scale := max(magnitude>>halfFractionBits-1, 0)
		x = math.Ldexp(float64(magnitude-scale<<halfFractionBits), scale+halfLeastPower)
	}
	if h&halfSign != 0 {
		return -x
	}
	return x
}

func toHalf(x float64) half {
	if math.IsNaN(x) {
		return halfNaN
	}
	sign := half(math.Float64bits(x)>>48) & halfSign
	x = min(math.Abs(x), 1<<16) // which encodes as infinity
	scale := max(math.Ilogb(x)-halfFractionBits, halfLeastPower) - halfLeastPower
	// The leading bit, and any carry out of the rounding, add to the exponent field.
	significand := half(math.RoundToEven(math.Ldexp(x, -scale-halfLeastPower)))
	return sign | (half(scale)<<halfFractionBits + significand)
}

func reduceHalves(id int, in, inout uintptr, n int) {
	a, b := operands[half](in, inout, n)
	for i := range a {
		switch x, y := a[i].float(), b[i].float(); id {
		case std.SUM:
			b[i] = toHalf(x + y)
		case std.PROD:
			b[i] = toHalf(x * y)
		case std.MIN:
			b[i] = toHalf(min(x, y))
		case std.MAX:
			b[i] = toHalf(max(x, y))
		}
	}
}

func reduceComplexHalves(id int, in, inout uintptr, n int) {
	if id == std.SUM {
		reduceHalves(id, in, inout, 2*n)
		return
	}
	a, b := operands[[2]half](in, inout, n)
	for i := range a {
		product := complex(a[i][0].float(), a[i][1].float()) * complex(b[i][0].float(), b[i][1].float())
		b[i] = [2]half{toHalf(real(product)), toHalf(imag(product))}
	}
}

func compareHalves(a, b uintptr) int {
	return cmp.Compare(mem.At[half](a).float(), mem.At[half](b).float())
}
