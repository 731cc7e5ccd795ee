package datatype

import (
	"math/bits"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// members yields the types that one item of t consists of, with their counts and in pack order.
// It leaves out those without data, and yields nothing for a scalar.
func (t *Type) members(yield func(member *Type, count int64) bool) {
	for i, member := range t.recipe.types {
		if count := t.countOf(i); count > 0 && !yield(member, count) {
			return
		}
	}
}

// countOf returns how often one item holds the recipe's ith type, or 0 if that has no data.
func (t *Type) countOf(i int) int64 {
	switch size := t.recipe.types[i].size; {
	case size == 0:
		return 0
	case t.recipe.combiner == std.COMBINER_STRUCT:
		return t.recipe.numbers[1+i]
	case t.kind == Pair:
		return 1
	default:
		return divide(t.size, size)
	}
}

// sumSignature sets the totals of a derived type. None exceeds the size, so none overflows.
func (t *Type) sumSignature() {
	const huge = 1 << 30
	t.basic, t.elements, t.externalSize, t.inherited = nil, 0, 0, 0
	for i, member := range t.recipe.types {
		if member.kind == Derived {
			t.inherited = min(t.inherited+member.Footprint(), huge)
		}
		count := t.countOf(i)
		if count == 0 {
			continue
		}
		if t.elements == 0 {
			t.basic = member.basic
		} else if t.basic != member.basic {
			t.basic = nil
		}
		t.elements += count * member.elements
		t.externalSize += count * member.externalSize
	}
}

// divide divides numbers that are not negative. Most sizes are powers of two, and some processors
// take 20 ns to divide.
func divide(x, size int64) int64 {
	if size&(size-1) == 0 {
		return x >> (bits.TrailingZeros64(uint64(size)) & 63)
	}
	return x / size
}

// Count returns how many items of t make up size bytes, or std.UNDEFINED if no whole number does.
func (t *Type) Count(size int64) int64 {
	if count := divide(size, t.size); count*t.size == size {
		return count
	}
	return std.UNDEFINED
}

// Elements returns how many basic elements the first size bytes of a buffer of t hold, or
// std.UNDEFINED if they end inside one. A value-index pair is two elements.
func (t *Type) Elements(size int64) int64 {
	if count := t.Count(size); count >= 0 {
		return count * t.elements
	}
	elements, exact := t.measurePrefix(new(arithmetic), size, inBytes, inElements)
	if !exact {
		return std.UNDEFINED
	}
	return elements
}

// SizeOfElements is the inverse of Elements, for MPI_Status_set_elements.
func (t *Type) SizeOfElements(count int64) (int64, error) {
	if err := checkCount("count", count); err != nil {
		return 0, err
	}
	var a arithmetic
	size, _ := t.measurePrefix(&a, count, inElements, inBytes)
	if a.overflowed {
		return 0, errTooMany("count")
	}
	return size, nil
}

func errTooMany(name string) error {
	return errs.Arg(std.ERR_COUNT, name, "the size in bytes does not fit 64 bits")
}

func inBytes(t *Type) int64    { return t.size }
func inElements(t *Type) int64 { return t.elements }

// measurePrefix takes the length of a prefix of a buffer of t from one unit to another. It
// descends only into the member in which the prefix ends.
func (t *Type) measurePrefix(a *arithmetic, length int64, from, to func(*Type) int64) (result int64, exact bool) {
	for length > 0 && t != nil && t.size > 0 {
		result = a.add(result, a.mul(length/from(t), to(t)))
		length %= from(t)
		var last *Type
		for member, count := range t.members {
			if length < count*from(member) {
				last = member
				break
			}
			length -= count * from(member)
			result = a.add(result, count*to(member))
		}
		t = last
	}
	return result, length == 0
}
