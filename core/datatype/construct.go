package datatype

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// Build checks the constructor's arguments, and does all the work that makes the type fit for use.
func (d Draft) Build() (*Type, error) {
	if d.t.built {
		return d.t, nil
	}
	return d.t.build()
}

func (t *Type) build() (_ *Type, err error) {
	var a arithmetic
	r := &t.recipe
	if t.room.empty(); t.digest.Load() != nil {
		t.digest.Store(nil)
	}
	switch n := r.numbers; r.combiner {
	case std.COMBINER_DUP:
		t.shape = r.types[0].shape
	case std.COMBINER_CONTIGUOUS:
		return t.buildVector(n[0], 1, 1, r.types[0].extent)
	case std.COMBINER_VECTOR:
		return t.buildVector(n[0], n[1], n[2], r.types[0].extent)
	case std.COMBINER_HVECTOR:
		return t.buildVector(n[0], n[1], n[2], 1)
	case std.COMBINER_INDEXED:
		err = t.buildList(&a, r.list(0, 0), r.list(0, 1), r.types[0].extent)
	case std.COMBINER_HINDEXED, std.COMBINER_STRUCT:
		err = t.buildList(&a, r.list(0, 0), r.list(0, 1), 1)
	case std.COMBINER_INDEXED_BLOCK:
		err = t.buildBlocks(&a, r.types[0].extent)
	case std.COMBINER_HINDEXED_BLOCK:
		err = t.buildBlocks(&a, 1)
	case std.COMBINER_SUBARRAY:
		err = t.buildSubarray(&a, r.list(0, 0), r.list(0, 1), r.list(0, 2))
	case std.COMBINER_DARRAY:
		err = t.buildDarray(&a, n[0], n[1], r.list(2, 0), r.list(2, 1), r.list(2, 2), r.list(2, 3))
	case std.COMBINER_RESIZED:
		t.shape = r.types[0].shape
		t.resize(&a, n[0], n[1])
	}
	if err != nil {
		return nil, err
	}
	return t.complete(&a)
}

// complete adds what follows from a derived type's shape and recipe, unless something has overflowed on the way.
func (t *Type) complete(a *arithmetic) (*Type, error) {
	if t.setBounds(a); a.overflowed {
		return nil, errs.New(std.ERR_VALUE_TOO_LARGE, "the new type's size or bounds do not fit 64 bits")
	}
	t.sumSignature()
	return t, nil
}

func (t *Type) buildAnyVector(count, blocklength, stride, unit int64) (*Type, error) {
	var a arithmetic
	switch old := t.recipe.types[0]; {
	case count < 0:
		return nil, checkCount("count", count)
	case blocklength < 0:
		return nil, errBlocklength()
	case count == 0 || blocklength == 0:
		t.shape = shape{}
	default:
		t.shape = old.shape
		if t.repeat(&a, blocklength, old.extent, &t.room); count > 1 { // or else the stride may be anything
			t.repeat(&a, count, a.mul(stride, unit), &t.room)
		}
	}
	return t.complete(&a)
}

func (t *Type) buildBlocks(a *arithmetic, unit int64) error {
	n := t.recipe.numbers
	if n[1] < 0 {
		return errBlocklength()
	}
	return t.buildList(a, n[1:2], n[2:], unit)
}

// buildList joins blocks. A single length or type serves all of them.
func (t *Type) buildList(a *arithmetic, lengths, displacements []int64, unit int64) error {
	if t.listSolid(lengths, displacements, unit) {
		t.room.finish(&t.loop)
		return nil
	}
	types := t.recipe.types
	t.shape, t.room.parts = shape{}, slices.Grow(t.room.parts, len(displacements))
	for i, displacement := range displacements {
		length, member := lengths[min(i, len(lengths)-1)], types[min(i, len(types)-1)]
		switch {
		case member == nil:
			return errs.Arg(std.ERR_TYPE, "array_of_types", "element %d is not a datatype", i)
		case length < 0:
			return errs.Arg(std.ERR_ARG, "array_of_blocklengths", "element %d is %d, which is negative", i, length)
		case length > 0:
			t.join(a, &member.shape, length, member.extent, a.mul(displacement, unit), &t.room)
		}
	}
	t.room.finish(&t.loop)
	return nil
}

func checkCount(name string, count int64) error {
	if count < 0 {
		return errs.Arg(std.ERR_COUNT, name, "a count cannot be negative")
	}
	return nil
}

func errBlocklength() error {
	return errs.Arg(std.ERR_ARG, "blocklength", "a length cannot be negative")
}
