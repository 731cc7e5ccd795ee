// Package attr implements the attributes that programs cache on MPI objects.
package attr

import (
	"dunlin/core/handle"
	"dunlin/core/ordered"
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

// A List is one object's attributes, oldest first. Any function of a key may change it.
type List struct{ values ordered.Map[*Key, *Value] }

// Len returns the number of attributes.
func (l *List) Len() int { return l.values.Len() }

// Get returns key's value, or nil.
func (l *List) Get(key *Key) *Value {
	value, _ := l.values.Get(key)
	return value
}

// Set stores a value, after deleting any that key had.
func (l *List) Set(object handle.ID, key *Key, value *Value) error {
	key.Users++
	defer key.Release()
	err := l.Delete(object, key)
	if err == nil {
		l.add(key, value)
	}
	return err
}

func (l *List) add(key *Key, value *Value) {
	if l.values.Set(key, value) {
		key.Users++
	}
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
	if l.values.Delete(key) {
		key.Release()
	}
	return nil
}

// Clear deletes all attributes, newest first.
func (l *List) Clear(object handle.ID) error {
	for l.values.Len() > 0 {
		if err := l.Delete(object, l.values.Key(l.values.Len()-1)); err != nil {
			return err
		}
	}
	return nil
}

// CopyTo gives a duplicate of the object the attributes that their copy functions allow.
func (l *List) CopyTo(object handle.ID, duplicate *List) error {
	for key, value := range l.values.All {
		if key.Copy == nil {
			continue
		}
		copied, err := key.Copy(Call{object, key.ID, key.State, value})
		if err != nil {
			return err
		}
		if copied != nil {
			duplicate.add(key, copied)
		}
	}
	return nil
}
