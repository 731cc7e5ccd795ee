package op

import (
	"dunlin/core/datatype"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// A pairArray describes consecutive value-index pairs.
type pairArray struct {
	value, index        *datatype.Type
	indexOffset, stride int64
}

func alignedPairs(t *datatype.Type) pairArray {
	value, index, indexOffset := t.Pair()
	_, extent := t.Extent()
	return pairArray{value, index, indexOffset, extent}
}

func packedPairs(t *datatype.Type) pairArray {
	value, index, _ := t.Pair()
	return pairArray{value, index, value.Size(), t.Size()}
}

// unordered reports whether t is one of Open MPI's pairs of complex numbers, which have no maximum.
func unordered(t *datatype.Type) bool {
	return t == datatype.Predefined(std.TWO_COMPLEX) || t == datatype.Predefined(std.TWO_DOUBLE_COMPLEX)
}

// locate is MPI_MINLOC or MPI_MAXLOC. Between equal values, both choose the lower index. Padding
// is left alone: the last pair's may lie beyond the buffer.
func locate(id int, p pairArray, in, inout uintptr, n int) {
	compareValues, compareIndices := formatOf(p.value).compare, formatOf(p.index).compare
	valueSize, indexSize, index := int(p.value.Size()), int(p.index.Size()), uintptr(p.indexOffset)
	for range n {
		order := compareValues(in, inout)
		if id == std.MAXLOC {
			order = -order
		}
		if order < 0 || order == 0 && compareIndices(in+index, inout+index) < 0 {
			copy(mem.Bytes(inout, valueSize), mem.Bytes(in, valueSize))
			copy(mem.Bytes(inout+index, indexSize), mem.Bytes(in+index, indexSize))
		}
		in, inout = in+uintptr(p.stride), inout+uintptr(p.stride)
	}
}
