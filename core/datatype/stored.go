package datatype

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
		draft := new(Type).AsStruct(Ordinary, []int64{1, 1}, []int64{0, members[0].size})
		copy(draft.Members(), members)
		stored, err = draft.Build()
	case Derived:
		stored, err = Draft{&Type{recipe: recipe{t.recipe.combiner, t.recipe.form, t.recipe.numbers, members}}}.Build()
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

// WholeElements is Elements without the element that size ends in.
func (t *Type) WholeElements(size int64) int64 {
	elements, _ := t.measurePrefix(new(arithmetic), size, inBytes, inElements)
	return elements
}
