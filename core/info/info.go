// Package info implements MPI's info objects: hints, as keys and values in the order of their arrival.
package info

import (
	"iter"

	"dunlin/core/errs"
	"dunlin/core/ordered"
	"dunlin/core/std"
)

// The longest key and value. A key leaves room for its terminator in MPI_MAX_INFO_KEY bytes, which
// is all that a caller of MPI_Info_get_nthkey has to provide.
const (
	MaxKey   = std.MAX_INFO_KEY - 1
	MaxValue = std.MAX_INFO_VAL
)

// An Info is not safe for concurrent change. The zero Info is empty, and a nil one reads as empty.
type Info struct{ entries ordered.Map[string, string] }

// New returns an empty Info.
func New() *Info { return new(Info) }

// CheckKey tells whether key is a possible key.
func CheckKey(key string) error {
	if uint(len(key)-1) < MaxKey {
		return nil
	}
	return errKey(len(key))
}

func errKey(length int) error {
	if length == 0 {
		return errs.Arg(std.ERR_INFO_KEY, "key", "a key cannot be empty")
	}
	return errs.Arg(std.ERR_INFO_KEY, "key", "it has %d characters, and the limit is %d", length, MaxKey)
}

// Set adds a key, or gives it a new value in its old place.
func (in *Info) Set(key, value string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if len(value) > MaxValue {
		return errs.Arg(std.ERR_INFO_VALUE, "value", "it has %d characters, and the limit is %d", len(value), MaxValue)
	}
	in.entries.Set(key, value)
	return nil
}

// Get returns the value of a key. A key that comes from the program should pass CheckKey first.
func (in *Info) Get(key string) (value string, ok bool) { return in.read().Get(key) }

// Delete removes a key, which must be there.
func (in *Info) Delete(key string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if _, found := in.entries.Delete(key); !found {
		return errs.Arg(std.ERR_INFO_NOKEY, "key", "the info object has no such key")
	}
	return nil
}

// Len returns the number of keys.
func (in *Info) Len() int { return in.read().Len() }

// Key returns the nth key, counting from 0.
func (in *Info) Key(n int) (string, error) {
	if n < 0 || n >= in.Len() {
		return "", errs.Arg(std.ERR_ARG, "n", "the number of keys is %d", in.Len())
	}
	return in.entries.Key(n), nil
}

// All yields the keys and their values, in order.
func (in *Info) All() iter.Seq2[string, string] { return in.read().All }

// Clone returns an independent copy, which is never nil.
func (in *Info) Clone() *Info {
	clone := New()
	clone.Assign(in)
	return clone
}

// Assign replaces the contents by other's.
func (in *Info) Assign(other *Info) { in.entries.Assign(other.read()) }

var empty Info

func (in *Info) read() *ordered.Map[string, string] {
	if in == nil {
		return &empty.entries
	}
	return &in.entries
}
