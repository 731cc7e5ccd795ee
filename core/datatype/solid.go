package datatype

import (
	"math"
	"slices"
)

// Most derived types are made of solid ones: small, gap-free and without marks, as the scalars are. With
// moderate arguments nothing can then overflow, and only the bounds of the data matter. These
// functions do what buildVector and buildList would, or return false.

const (
	moderate = 1 << 20 // a count, a length or a solid type's size
	near     = 1 << 40 // a distance in items, or a stride
)

func within(x, limit int64) bool { return uint64(x+limit) < uint64(2*limit) }

// strideSolid also does what complete would.
func (t *Type) strideSolid(count, blocklength, stride, unit int64) bool {
	old := t.recipe.types[0]
	step := stride * unit
	if !old.solid || uint64((count-1)|(blocklength-1)) >= moderate || !within(stride, near) || !within(step, near) || step&(old.align-1) != 0 {
		return false
	}
	block, reach := blocklength*old.size, (count-1)*step
	low, high := old.lb+min(reach, 0), old.lb+block+max(reach, 0)
	t.size, t.align, t.data, t.marks = count*block, old.align, interval{low, high, true}, marks{}
	l := &t.loop
	if l.offset, l.inner, l.parts = old.lb, nil, nil; count == 1 || step == block {
		l.count, l.stride, l.size = 1, 0, t.size
	} else {
		l.count, l.stride, l.size = count, step, block
	}
	t.lb, t.extent = low, high-low
	t.classify()
	t.basic, t.elements, t.externalSize = old.basic, count*blocklength*old.elements, count*blocklength*old.externalSize
	t.inherited = old.Footprint()
	return true
}

func (t *Type) listSolid(lengths, displacements []int64, unit int64) bool {
	const far = 1 << 60
	types, limit := t.recipe.types, int64(near)
	if unit == 1 {
		limit = far // they may be addresses
	}
	if len(displacements) == 0 || len(displacements) > moderate {
		return false
	}
	t.align = 0
	for _, member := range types {
		if member == nil || !member.solid {
			return false
		}
		t.align = max(t.align, member.align)
	}
	parts := slices.Grow(t.room.parts, len(displacements))[:len(displacements)]
	t.room.parts = parts[:0]
	length, member := lengths[0], types[0]
	var n int
	var size int64
	low, high, end := int64(math.MaxInt64), int64(math.MinInt64), int64(math.MinInt64)
	for i, displacement := range displacements {
		if i < len(lengths) {
			length = lengths[i]
		}
		if i < len(types) {
			member = types[i]
		}
		if uint64(length-1) >= moderate || !within(displacement, limit) {
			return false
		}
		start, bytes := displacement*unit+member.lb, length*member.size
		if size += bytes; start != end {
			parts[n].offset = start
			n++
		}
		parts[n-1].end, end = size, start+bytes
		low, high = min(low, start), max(high, end)
	}
	t.size, t.data, t.marks, t.room.parts = size, interval{low, high, true}, marks{}, parts[:n]
	return true
}
