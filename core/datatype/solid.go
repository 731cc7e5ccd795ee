package datatype

import (
	"math"
	"slices"
)

// A type is solid if it is small, gap-free and without bound markers, as the scalars are. Most derived types are
// made of solid ones. With small arguments nothing can then overflow,
// and only the bounds of the data matter.

const (
	smallCount    = 1 << 20 // a count, a length or a solid type's size
	smallDistance = 1 << 40 // a distance in items, or a stride
)

func within(x, limit int64) bool { return uint64(x+limit) < uint64(2*limit) }

// buildVector also does what complete would.
func (t *Type) buildVector(count, blocklength, stride, unit int64) (*Type, error) {
	old := t.recipe.types[0]
	step := stride * unit
	if !old.solid || uint64((count-1)|(blocklength-1)) >= smallCount || !within(stride, smallDistance) || !within(step, smallDistance) || step&(old.align-1) != 0 {
		return t.buildAnyVector(count, blocklength, stride, unit)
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
	t.inherited, t.built = old.Footprint(), old.IsPredefined()
	return t, nil
}

// listSolid collects the parts that buildList would, or returns false. It works in passes,
// each of which can keep its state in registers.
func (t *Type) listSolid(lengths, displacements []int64, unit int64) bool {
	types := t.recipe.types
	if len(displacements) == 0 || len(displacements) > smallCount {
		return false
	}
	t.align = 0
	for _, member := range types {
		if member == nil || !member.solid {
			return false
		}
		t.align = max(t.align, member.align)
	}
	var longest int64
	for _, length := range lengths {
		longest |= length - 1
	}
	blocks := slices.Grow(t.room.parts, len(displacements))[:len(displacements)]
	if t.room.parts = blocks[:0]; uint64(longest) >= smallCount || !placeBlocks(blocks, displacements, unit, types[0].lb, lengths[0]*types[0].size) {
		return false
	}
	if len(types) > 1 {
		for i, member := range types {
			blocks[i].offset, blocks[i].end = displacements[i]+member.lb, lengths[i]*member.size
		}
	} else if size := types[0].size; len(lengths) > 1 {
		for i, length := range lengths {
			blocks[i].end = length * size
		}
	}
	n, low, high := joinBlocks(blocks)
	t.size, t.data, t.marks, t.room.parts = blocks[n-1].end, interval{low, high, true}, marks{}, blocks[:n]
	return true
}

// placeBlocks gives each block its offset, and a size in place of its end. It fails for one that is too far away.
func placeBlocks(blocks []part, displacements []int64, unit, lb, size int64) bool {
	limit := int64(smallDistance)
	if unit == 1 {
		limit = 1 << 60 // they may be addresses
	}
	var all int64
	blocks = blocks[:len(displacements)]
	for i, displacement := range displacements {
		b := &blocks[i]
		b.offset, b.end, all = displacement*unit+lb, size, all|(displacement+limit)
	}
	return uint64(all) < uint64(2*limit)
}

// joinBlocks turns placed blocks into n parts, and returns their bounds.
func joinBlocks(blocks []part) (n int, low, high int64) {
	var size int64
	var last *part
	low, high = math.MaxInt64, math.MinInt64
	for i, end := 0, high; i < len(blocks); i++ {
		start, bytes := blocks[i].offset, blocks[i].end
		if start != end {
			last, low = &blocks[n], min(low, start)
			last.offset = start
			n++
		}
		size, end = size+bytes, start+bytes
		last.end, high = size, max(high, end)
	}
	return n, low, high
}
