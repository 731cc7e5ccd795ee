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

	shared bool // with a duplicate, or with a copy function that is running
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

// Keys is a key's owner, which is told when the key has lost its last user.
type Keys interface{ DisposeOfKey(*Key) }

// A Key is a keyval. Its functions may be nil.
type Key struct {
	ID         handle.ID
	Kind       uint8 // of the handles that it is for
	Copy       CopyFunction
	Delete     DeleteFunction
	State      int64
	Predefined *Value // which all objects have

	// A key outlives the program's handle while attributes use it.
	Users int
	Freed bool
	Owner Keys

	unused *Value // a deleted value's memory, for the next Set
}

// Owned reports whether the program has yet to free the key.
func (k *Key) Owned() bool { return !k.Freed }

// Release drops one user of the key.
func (k *Key) Release() {
	if k.Users--; k.Users == 0 {
		k.Owner.DisposeOfKey(k)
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
func (l *List) Set(object handle.ID, key *Key, value Value) (err error) {
	key.Users++
	old := l.Get(key)
	switch {
	case old == nil:
	case key.Delete == nil && !old.shared && l.values.Key(l.Len()-1) == key:
		*old = value
		key.Users--
		return nil
	default:
		err = l.delete(object, key, old)
	}
	if err == nil {
		stored := key.unused
		if key.unused = nil; stored == nil {
			stored = new(Value)
		}
		*stored = value
		l.add(key, stored)
	}
	key.Release()
	return err
}

func (l *List) add(key *Key, value *Value) {
	if l.values.Set(key, value) {
		key.Users++
	}
}

// Delete removes key's value, if it has one and the delete function agrees.
func (l *List) Delete(object handle.ID, key *Key) error {
	if value := l.Get(key); value != nil {
		return l.delete(object, key, value)
	}
	return nil
}

func (l *List) delete(object handle.ID, key *Key, value *Value) (err error) {
	key.Users++ // the function may free it
	if key.Delete != nil {
		err = key.Delete(Call{object, key.ID, key.State, value})
	}
	if err == nil {
		if value, found := l.values.Delete(key); found {
			if key.Users--; !value.shared {
				key.unused = value
			}
		}
	}
	key.Release()
	return err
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
	if l.Len() == 0 {
		return nil
	}
	for key, value := range l.values.All {
		if key.Copy == nil {
			continue
		}
		key.Users, value.shared = key.Users+1, true
		copied, err := key.Copy(Call{object, key.ID, key.State, value})
		if err == nil && copied != nil {
			duplicate.add(key, copied)
		}
		if key.Release(); err != nil {
			return err
		}
	}
	return nil
}
