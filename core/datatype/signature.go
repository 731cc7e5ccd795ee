package datatype

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// members yields the types that one item of t consists of, with their counts and in pack order.
// It leaves out those without data, and yields nothing for a scalar.
func (t *Type) members(yield func(member *Type, count int64) bool) {
	for i, member := range t.recipe.types {
		if member.size == 0 {
			continue
		}
		var count int64
		switch {
		case t.kind == Pair:
			count = 1
		case t.recipe.combiner == std.COMBINER_STRUCT:
			count = t.recipe.numbers[1+i]
		default:
			count = t.size / member.size
		}
		if count > 0 && !yield(member, count) {
			return
		}
	}
}

// sumSignature sets the totals of a derived type. None exceeds the size, so none overflows.
func (t *Type) sumSignature() {
	for member, count := range t.members {
		if t.elements == 0 {
			t.basic = member.basic
		} else if t.basic != member.basic {
			t.basic = nil
		}
		t.elements += count * member.elements
		t.externalSize += count * member.externalSize
	}
}

// Count returns how many items of t make up size bytes, or std.UNDEFINED if no whole number does.
func (t *Type) Count(size int64) int64 {
	switch {
	case size == 0:
		return 0
	case t.size == 0 || size%t.size != 0:
		return std.UNDEFINED
	}
	return size / t.size
}

// Elements returns how many basic elements the first size bytes of a buffer of t hold, or
// std.UNDEFINED if they end inside one. A value-index pair is two elements.
func (t *Type) Elements(size int64) int64 {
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
