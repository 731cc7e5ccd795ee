package op

import (
	"cmp"
	"math/bits"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// An int128 is Fortran's INTEGER*16 or LOGICAL*16.
type int128 struct{ low, high uint64 }

func (x int128) compare(y int128) int {
	return cmp.Or(cmp.Compare(int64(x.high), int64(y.high)), cmp.Compare(x.low, y.low))
}

func (x int128) truth() uint64 { return truth(x.low | x.high) }

func (x int128) combine(id int, y int128) int128 {
	switch id {
	case std.SUM:
		low, carry := bits.Add64(x.low, y.low, 0)
		return int128{low, x.high + y.high + carry}
	case std.PROD:
		high, low := bits.Mul64(x.low, y.low)
		return int128{low, high + x.low*y.high + x.high*y.low}
	case std.BAND:
		return int128{x.low & y.low, x.high & y.high}
	case std.BOR:
		return int128{x.low | y.low, x.high | y.high}
	case std.BXOR:
		return int128{x.low ^ y.low, x.high ^ y.high}
	case std.LAND:
		return int128{low: x.truth() & y.truth()}
	case std.LOR:
		return int128{low: x.truth() | y.truth()}
	case std.LXOR:
		return int128{low: x.truth() ^ y.truth()}
	}
	if (x.compare(y) < 0) == (id == std.MIN) {
		return x
	}
	return y
}

func reduceInt128(id int, in, inout uintptr, n int) {
	a, b := operands[int128](in, inout, n)
	for i := range a {
		b[i] = a[i].combine(id, b[i])
	}
}

func compareInt128(a, b uintptr) int { return mem.At[int128](a).compare(*mem.At[int128](b)) }
