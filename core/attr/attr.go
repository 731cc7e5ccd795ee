// Package attr implements the attributes that programs cache on MPI objects.
package attr

import (
	"slices"

	"dunlin/core/handle"
)

// A Form is what an attribute's value is. It decides what another language sees.
type Form uint8

// The forms.
const (
	Pointer Form = iota // set from C
	Integer             // set from Fortran, or predefined; C gets a pointer to it
	Rank                // an Integer that may be MPI_PROC_NULL or MPI_ANY_SOURCE
	Code                // an Integer that is an error code
	Flavor              // an Integer that is a window's flavor
	Model               // an Integer that is a window's memory model
)

// A Value is an attribute's value.
type Value struct {
	Word int64
	Form Form
	Cell int64 // what C's pointer to an integer points to
}

// A Call is the arguments of a copy or delete function.
type Call struct {
	Object, Key handle.ID
	State       int64
	Value       *Value
}

// A CopyFunction returns the value for a duplicate of the object, or nil for none.
type CopyFunction func(Call) (*Value, error)

// A DeleteFunction disposes of a value.
type DeleteFunction func(Call) error

// A Key is a keyval. Its functions may be nil.
type Key struct {
	ID     handle.ID
	Noun   string // the kind of object that it is for
	Copy   CopyFunction
	Delete DeleteFunction
	State  int64

	// A key outlives the program's handle while attributes use it.
	Users   int
	Freed   bool
	Dispose func()
}

// Owned reports whether the program has yet to free the key.
func (k *Key) Owned() bool { return !k.Freed }

// Release drops one user of the key.
func (k *Key) Release() {
	if k.Users--; k.Users == 0 {
		k.Dispose()
	}
}

type attribute struct {
	key   *Key
	value *Value
}

// A List is one object's attributes, oldest first. Any function of a key may change it.
type List struct{ attributes []attribute }

func (l *List) index(key *Key) int {
	return slices.IndexFunc(l.attributes, func(a attribute) bool { return a.key == key })
}

// Get returns key's value, or nil.
func (l *List) Get(key *Key) *Value {
	if i := l.index(key); i >= 0 {
		return l.attributes[i].value
	}
	return nil
}

// Set stores a value, after deleting any that key had.
func (l *List) Set(object handle.ID, key *Key, value *Value) error {
	key.Users++
	if err := l.Delete(object, key); err != nil {
		key.Release()
		return err
	}
	l.attributes = append(l.attributes, attribute{key, value})
	return nil
}

// Delete removes key's value, if it has one and the delete function agrees.
func (l *List) Delete(object handle.ID, key *Key) error {
	value := l.Get(key)
	if value == nil {
		return nil
	}
	if key.Delete != nil {
		if err := key.Delete(Call{object, key.ID, key.State, value}); err != nil {
			return err
		}
	}
	if i := l.index(key); i >= 0 {
		l.attributes = slices.Delete(l.attributes, i, i+1)
		key.Release()
	}
	return nil
}

// Clear deletes all attributes, newest first.
func (l *List) Clear(object handle.ID) error {
	for len(l.attributes) > 0 {
		if err := l.Delete(object, l.attributes[len(l.attributes)-1].key); err != nil {
			return err
		}
	}
	return nil
}

// CopyTo gives a duplicate of the object the attributes that their copy functions allow.
func (l *List) CopyTo(object handle.ID, duplicate *List) error {
	for _, a := range slices.Clone(l.attributes) {
		if a.key.Copy == nil {
			continue
		}
		value, err := a.key.Copy(Call{object, a.key.ID, a.key.State, a.value})
		if err != nil {
			return err
		}
		if value != nil {
			a.key.Users++
			duplicate.attributes = append(duplicate.attributes, attribute{a.key, value})
		}
	}
	return nil
}
