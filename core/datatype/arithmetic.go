package datatype

import "math/bits"

// An arithmetic remembers whether any of its operations overflowed, so that a constructor need
// check only once, at its end.
type arithmetic struct{ overflowed bool }

func (a *arithmetic) add(x, y int64) int64 {
	sum := x + y
	if (sum > x) != (y > 0) {
		a.overflowed = true
	}
	return sum
}

func (a *arithmetic) sub(x, y int64) int64 {
	difference := x - y
	if (difference < x) != (y > 0) {
		a.overflowed = true
	}
	return difference
}

func (a *arithmetic) mul(x, y int64) int64 {
	high, low := bits.Mul64(uint64(x), uint64(y))
	signedHigh := int64(high) - x>>63&y - y>>63&x
	if signedHigh != int64(low)>>63 {
		a.overflowed = true
	}
	return int64(low)
}

func (a *arithmetic) length(i interval) int64 { return a.sub(i.high, i.low) }

// roundUp returns the least multiple of align, a power of two, that is not below x.
func (a *arithmetic) roundUp(x, align int64) int64 { return a.add(x, -x&(align-1)) }
