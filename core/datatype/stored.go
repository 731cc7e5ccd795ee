package datatype

import (
	"dunlin/core/std"
)

// Stored returns t as it lies in a file where each scalar type has the size that sizeOf gives, and
// no alignment. Distances that t's constructors took in items grow or shrink with them, and those in bytes stay.
func (t *Type) Stored(sizeOf func(scalar *Type) (int64, error)) (*Type, error) {
	return (&storer{sizeOf, map[*Type]*Type{}}).store(t)
}

type storer struct {
	sizeOf func(*Type) (int64, error)
	made   map[*Type]*Type
}

func (s *storer) store(t *Type) (stored *Type, err error) {
	if stored = s.made[t]; stored != nil {
		return stored, nil
	}
	members := make([]*Type, len(t.recipe.types))
	for i, member := range t.recipe.types {
		if members[i], err = s.store(member); err != nil {
			return nil, err
		}
	}
	switch t.kind {
	case Marker:
		stored = t
	case Pair:
		stored, err = Struct(Ordinary, []int64{1, 1}, []int64{0, members[0].size}, members)
	case Derived:
		stored, err = t.recipe.remake(members)
	default:
		var size int64
		if size, err = s.sizeOf(t); err == nil {
			stored = newScalar(t.kind, size, size)
			stored.align = 1
		}
	}
	s.made[t] = stored
	return stored, err
}

// remake calls the recipe's constructor with other types.
func (r *recipe) remake(types []*Type) (*Type, error) {
	n := r.numbers
	// list returns the ith of the equally long arrays that follow their length, which is at n[at].
	list := func(at, i int64) []int64 { return n[at+1+i*n[at]:][:n[at]] }
	switch r.combiner {
	case std.COMBINER_CONTIGUOUS:
		return Contiguous(r.form, n[0], types[0])
	case std.COMBINER_VECTOR:
		return Vector(r.form, n[0], n[1], n[2], types[0])
	case std.COMBINER_HVECTOR:
		return Hvector(r.form, n[0], n[1], n[2], types[0])
	case std.COMBINER_INDEXED:
		return Indexed(r.form, list(0, 0), list(0, 1), types[0])
	case std.COMBINER_HINDEXED:
		return Hindexed(r.form, list(0, 0), list(0, 1), types[0])
	case std.COMBINER_INDEXED_BLOCK:
		return IndexedBlock(r.form, n[1], n[2:], types[0])
	case std.COMBINER_HINDEXED_BLOCK:
		return HindexedBlock(r.form, n[1], n[2:], types[0])
	case std.COMBINER_STRUCT:
		return Struct(r.form, list(0, 0), list(0, 1), types)
	case std.COMBINER_SUBARRAY:
		return Subarray(r.form, list(0, 0), list(0, 1), list(0, 2), int(n[len(n)-1]), types[0])
	case std.COMBINER_DARRAY:
		return Darray(r.form, n[0], n[1], list(2, 0), list(2, 1), list(2, 2), list(2, 3), int(n[len(n)-1]), types[0])
	case std.COMBINER_RESIZED:
		return Resized(r.form, types[0], n[0], n[1])
	}
	return Dup(types[0]), nil
}

// WholeElements is Elements without the element that size ends in.
func (t *Type) WholeElements(size int64) int64 {
	elements, _ := t.measurePrefix(new(arithmetic), size, inBytes, inElements)
	return elements
}
