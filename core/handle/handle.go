// Package handle maps the integers that programs hold to the core's objects, and tells a live
// handle from a freed one, one of another kind, and garbage.
package handle

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// An ID is a handle. A predefined one is its std constant. Any other has the top two bits set,
// which no ABI's predefined handles have, and then a kind and a serial number.
// 0 is never valid.
type ID uint32

const (
	serialBits = 26
	dynamic    = 3 << 30

	// Serials is how many serial numbers a kind has.
	Serials = 1 << serialBits

	// Max is the most objects of one kind that can exist at once.
	Max = 1 << 22

	// smallSerials bounds a table's small serial numbers while it holds up to half as many objects.
	smallSerials = 1024
)

// The numbers of the kinds.
const (
	Comm = 1 + iota
	Group
	Datatype
	Op
	Request
	Message
	Info
	Errhandler
	Keyval
	Win
	File
	Session

	Kinds = 16
)

// Make returns the handle of that kind and serial number.
func Make(kind uint8, serial uint32) ID { return dynamic | ID(kind)<<serialBits | ID(serial) }

// Dynamic reports whether id has the form of a handle that was made at run time.
func (id ID) Dynamic() bool { return id&dynamic == dynamic }

// Kind returns the number of a dynamic handle's kind.
func (id ID) Kind() uint8 { return uint8(id >> serialBits % Kinds) }

// Serial returns a dynamic handle's serial number.
func (id ID) Serial() uint32 { return uint32(id % Serials) }

// A Kind describes one kind of object.
type Kind struct {
	Number uint8
	Noun   string
	Null   ID  // the predefined handles follow it
	Class  int // of the error for a bad handle
}

// A Numbering is the range of a table's serial numbers. The zero one is all of them.
type Numbering struct {
	First uint32
	// Small keeps them below 1,024, or below four times the most objects that have existed at once.
	// First must then be below 256.
	Small bool
}

type entry[T any] struct {
	id     ID
	origin uint16
	object *T
}

// A Table holds the live objects of one kind. It gives out serial numbers in turn, so a freed
// handle stays invalid until they have wrapped around to it.
type Table[T any] struct {
	Kind
	Numbering  Numbering  // set before the first Add
	predefined []*T       // from Null on
	entries    []entry[T] // at the low bits of their IDs, and at most half full
	live       int
	removals   uint64
	room       int           // while fewer are live, Add need not grow the table or ask for an origin
	next, end  uint32        // serial numbers
	reached    uint32        // no serial number from this one and next on has been given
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
	if t.live < t.room && t.next < t.end {
		id := Make(t.Number, t.next)
		if e := t.entry(id); e.object == nil {
			e.id, e.origin, e.object = id, 0, object
			t.next++
			t.live++
			return id
		}
	}
	return t.addElsewhere(object)
}

func (t *Table[T]) addElsewhere(object *T) ID {
	var origin uint16
	if t.origin != nil {
		origin = t.origin()
	}
	if 2*t.live == len(t.entries) {
		t.grow()
	}
	if t.origin == nil {
		t.room = len(t.entries) / 2
	}
	for {
		id := Make(t.Number, t.nextSerial())
		if e := t.entry(id); e.object == nil {
			*e = entry[T]{id, origin, object}
			t.live++
			return id
		}
	}
}

func (t *Table[T]) entry(id ID) *entry[T] { return &t.entries[int(id)&(len(t.entries)-1)] }

func (t *Table[T]) nextSerial() uint32 {
	if t.end = Serials; t.Numbering.Small {
		t.end = max(smallSerials, uint32(len(t.entries)))
	}
	if t.next == t.end {
		t.next, t.reached = 0, t.end
	}
	serial := max(t.next, t.Numbering.First)
	t.next = serial + 1
	return serial
}

// grow doubles the table. IDs that had different entries still do.
func (t *Table[T]) grow() {
	if t.live == Max {
		panic(errs.New(std.ERR_NO_MEM, "this rank has %d %s handles, the most that it can: the program must free them", Max, t.Noun))
	}
	old := t.entries
	t.entries = make([]entry[T], max(16, 2*len(old)))
	for _, e := range old {
		if e.object != nil {
			*t.entry(e.id) = e
		}
	}
}

// Remove ends a handle from Add, unless it has ended already.
func (t *Table[T]) Remove(id ID) {
	if e := t.entry(id); e.id == id {
		e.id, e.object = 0, nil
		t.live--
		t.removals++
	}
}

// Removals counts the handles that have ended. While it stays the same, so does the object of every live handle.
func (t *Table[T]) Removals() uint64 { return t.removals }

// Len returns the number of handles from Add that have not been removed.
func (t *Table[T]) Len() int { return t.live }

// Get returns a handle's object, or nil.
func (t *Table[T]) Get(id ID) *T {
	if i := uint(id - t.Null); i < uint(len(t.predefined)) {
		return t.predefined[i]
	}
	if i := uint(id) & uint(len(t.entries)-1); i < uint(len(t.entries)) && t.entries[i].id == id {
		return t.entries[i].object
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
	case id.Dynamic() && id.Kind() == t.Number && id.Serial() >= t.Numbering.First && id.Serial() < max(t.reached, t.next):
		return errs.Arg(t.Class, param, "this %s has been freed", t.Noun)
	}
	return errs.Arg(t.Class, param, "no %s has this handle: it may be uninitialised, overwritten or in the wrong position", t.Noun)
}
