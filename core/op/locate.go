package op

import (
	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/mem"
)

// A spacing says where a pair's index lies, and where the next pair does.
type spacing struct{ index, next uintptr }

// unordered reports whether t is one of Open MPI's pairs of complex numbers, which have no maximum.
func unordered(t *datatype.Type) bool {
	return t == datatype.Predefined(std.TWO_COMPLEX) || t == datatype.Predefined(std.TWO_DOUBLE_COMPLEX)
}

// locate is MPI_MINLOC or MPI_MAXLOC. A NaN is below all other values. Between equal values, both choose the
// lower index. Padding is left alone: the last pair's may lie beyond the buffer.
func locate(id int, t *datatype.Type, at spacing, in, inout uintptr, n int) {
	value, index, _ := t.Pair()
	if floats.has(value.Kind()) || floats.has(index.Kind()) {
		fpmode.Default()
	}
	switch t.ID() {
	case std.DOUBLE_INT:
		locateNative[float64, int32](id, at, in, inout, n)
	case std.FLOAT_INT:
		locateNative[float32, int32](id, at, in, inout, n)
	case std.LONG_INT:
		locateNative[int64, int32](id, at, in, inout, n)
	case std.TWO_INT, std.TWO_INTEGER:
		locateNative[int32, int32](id, at, in, inout, n)
	case std.SHORT_INT:
		locateNative[int16, int32](id, at, in, inout, n)
	case std.TWO_REAL:
		locateNative[float32, float32](id, at, in, inout, n)
	case std.TWO_DOUBLE_PRECISION:
		locateNative[float64, float64](id, at, in, inout, n)
	default:
		locateAny(id, value, index, at, in, inout, n)
	}
}

// below is cmp.Less, with the usual answers first.
func below[T realNumber](a, b T) bool { return a < b || a != a && b == b }

func locateNative[V, I realNumber](id int, at spacing, in, inout uintptr, n int) {
	for ; n > 0; n-- {
		value, index := *mem.At[V](in), *mem.At[I](in + at.index)
		a, b := value, *mem.At[V](inout)
		if id == std.MAXLOC {
			a, b = b, a
		}
		if worse := b < a; !worse && (below(a, b) || !below(b, a) && below(index, *mem.At[I](inout + at.index))) {
			*mem.At[V](inout), *mem.At[I](inout + at.index) = value, index
		}
		in, inout = in+at.next, inout+at.next
	}
}

func locateAny(id int, value, index *datatype.Type, at spacing, in, inout uintptr, n int) {
	compareValues, compareIndices := formatOf(value).compare, formatOf(index).compare
	valueSize, indexSize := int(value.Size()), int(index.Size())
	for range n {
		order := compareValues(in, inout)
		if id == std.MAXLOC {
			order = -order
		}
		if order < 0 || order == 0 && compareIndices(in+at.index, inout+at.index) < 0 {
			copy(mem.Bytes(inout, valueSize), mem.Bytes(in, valueSize))
			copy(mem.Bytes(inout+at.index, indexSize), mem.Bytes(in+at.index, indexSize))
		}
		in, inout = in+at.next, inout+at.next
	}
}
