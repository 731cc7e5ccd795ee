// Package handle maps the integers that programs hold to the core's objects, and tells a live
// handle from a freed one, one of another kind, and garbage.
package handle

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// An ID is a handle. A predefined one is its std constant. Any other has the top two bits set,
// which no ABI's predefined handles have, and then a kind, a generation and an index.
// 0 is never valid.
type ID uint32

const (
	indexBits      = 22
	generationBits = 4
	kindShift      = indexBits + generationBits
	dynamic        = 3 << 30

	indexMask      = 1<<indexBits - 1
	generationMask = (1<<generationBits - 1) << indexBits

	// Max is the most objects of one kind that can exist at once.
	Max = 1 << indexBits
)

// Dynamic reports whether id has the form of a handle that was made at run time.
func (id ID) Dynamic() bool { return id&dynamic == dynamic }

// A Kind describes one kind of object.
type Kind struct {
	Number uint8 // below 16
	Noun   string
	Null   ID  // the predefined handles follow it
	Class  int // of the error for a bad handle
}

type entry[T any] struct {
	id     ID
	origin uint16
	object *T
}

// A Table holds the live objects of one kind.
type Table[T any] struct {
	Kind
	predefined []*T // from Null on
	entries    []entry[T]
	free       []ID
	origin     func() uint16 // nil unless it is tracked
}

// Define gives an object a predefined handle.
func (t *Table[T]) Define(id ID, object *T) {
	for len(t.predefined) <= int(id-t.Null) {
		t.predefined = append(t.predefined, nil)
	}
	t.predefined[id-t.Null] = object
}

// Add gives an object a handle. Running out is fatal: it panics with an MPI error.
func (t *Table[T]) Add(object *T) ID {
	var origin uint16
	if t.origin != nil {
		origin = t.origin()
	}
	if last := len(t.free) - 1; last >= 0 {
		old := t.free[last]
		t.free = t.free[:last]
		id := old&^generationMask | (old+1<<indexBits)&generationMask
		t.entries[id&indexMask] = entry[T]{id, origin, object}
		return id
	}
	if len(t.entries) == Max {
		panic(errs.New(std.ERR_NO_MEM, "this rank has %d %s handles, the most that it can: the program must free them", Max, t.Noun))
	}
	id := dynamic | ID(t.Number)<<kindShift | ID(len(t.entries))
	t.entries = append(t.entries, entry[T]{id, origin, object})
	return id
}

// Remove ends a handle from Add.
func (t *Table[T]) Remove(id ID) {
	t.entries[id&indexMask].object = nil
	t.free = append(t.free, id)
}

// Len returns the number of handles from Add that have not been removed.
func (t *Table[T]) Len() int { return len(t.entries) - len(t.free) }

// Get returns a handle's object, or nil.
func (t *Table[T]) Get(id ID) *T {
	if i := int(id & indexMask); i < len(t.entries) && t.entries[i].id == id {
		return t.entries[i].object
	}
	if i := id - t.Null; i < ID(len(t.predefined)) {
		return t.predefined[i]
	}
	return nil
}

// All yields the live objects.
func (t *Table[T]) All(yield func(*T) bool) {
	for _, object := range t.predefined {
		if object != nil && !yield(object) {
			return
		}
	}
	for _, e := range t.entries {
		if e.object != nil && !yield(e.object) {
			return
		}
	}
}

// Find is Get with an error that blames the named parameter.
func (t *Table[T]) Find(id ID, param string) (*T, error) {
	if object := t.Get(id); object != nil {
		return object, nil
	}
	return nil, t.Invalid(id, param)
}

// Invalid explains why id is not a live handle.
func (t *Table[T]) Invalid(id ID, param string) error {
	switch {
	case id == t.Null:
		return errs.Arg(t.Class, param, "a null %s is not allowed here", t.Noun)
	case id == std.COMM_WORLD || id == std.COMM_SELF:
		if t.Null == std.COMM_NULL {
			return errs.Arg(t.Class, param, "it exists only between MPI_Init and MPI_Finalize")
		}
	case id.Dynamic() && uint8(id&^dynamic>>kindShift) == t.Number && int(id&indexMask) < len(t.entries):
		return errs.Arg(t.Class, param, "this %s has been freed", t.Noun)
	}
	return errs.Arg(t.Class, param, "no %s has this handle: it may be uninitialised, overwritten or in the wrong position", t.Noun)
}
