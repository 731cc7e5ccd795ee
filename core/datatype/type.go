// Package datatype implements MPI's datatypes: their constructors, bounds and type signatures,
// and the cursor that moves data between a typed buffer and its packed form.
//
// A Type never changes while anything refers to it, and takes memory in proportion to its
// description. Handles, names, attributes and commitment belong to the caller.
package datatype

import (
	"sync/atomic"
	"unsafe"

	"dunlin/core/std"
)

// A Type is a predefined or derived datatype.
type Type struct {
	shape
	lb, extent int64
	dense      bool
	solid      bool   // see solid.go
	fewItems   uint64 // any count below this surely Holds

	// The type signature, summed up.
	basic        *Type // see Basic
	elements     int64
	externalSize int64
	digest       atomic.Pointer[digest] // of one item; nil until needed

	// Set only in predefined types.
	id   int
	name string
	kind Kind

	recipe     recipe
	fewNumbers [3]int64 // the memory of most recipes
	oneType    [1]*Type
	built      bool // from the recipe as it stands, which has no lists and a member that never changes
	room       storage
	inherited  int // the members' Footprint
}

// ID returns the std constant of a named type, and 0 for any other.
func (t *Type) ID() int { return t.id }

// IsPredefined reports whether t is a named type or comes from F90Integer, F90Real, F90Complex or
// ValueIndex. A program may not free such a type.
func (t *Type) IsPredefined() bool { return t.kind != Derived }

// Size returns the bytes of data in one item.
func (t *Type) Size() int64 { return t.size }

// Extent returns the lower bound, and the distance from one item to the next.
func (t *Type) Extent() (lb, extent int64) { return t.lb, t.extent }

// TrueExtent returns the bounds of the data alone, without markers or padding.
func (t *Type) TrueExtent() (lb, extent int64) { return t.data.low, t.data.high - t.data.low }

// Dense reports whether any count of t is one gap-free run in pack order, which starts at the
// true lower bound.
func (t *Type) Dense() bool { return t.dense }

// Kind returns how a predefined type represents its values.
func (t *Type) Kind() Kind { return t.kind }

// Basic returns the one predefined type that all of t's data has, or nil if there is none.
// A value-index pair counts as one type.
func (t *Type) Basic() *Type { return t.basic }

// Holds reports whether count is not negative, and count items have a size and bounds that fit
// 64 bits. The methods of Buffer take that for granted.
func (t *Type) Holds(count int64) bool { return uint64(count) < t.fewItems || t.holdsMany(count) }

func (t *Type) holdsMany(count int64) bool {
	var a arithmetic
	a.mul(count, t.size)
	a.length(t.data.repeated(&a, count, t.extent))
	return count >= 0 && !a.overflowed
}

// String names a named type, and otherwise the constructor. It is meant for error messages.
func (t *Type) String() string {
	if t.recipe.combiner == std.COMBINER_NAMED {
		return t.name
	}
	return "a type from MPI_Type_" + constructorNames[t.recipe.combiner-std.COMBINER_NAMED]
}

var constructorNames = [...]string{
	std.COMBINER_DUP - std.COMBINER_NAMED:            "dup",
	std.COMBINER_CONTIGUOUS - std.COMBINER_NAMED:     "contiguous",
	std.COMBINER_VECTOR - std.COMBINER_NAMED:         "vector",
	std.COMBINER_HVECTOR - std.COMBINER_NAMED:        "create_hvector",
	std.COMBINER_INDEXED - std.COMBINER_NAMED:        "indexed",
	std.COMBINER_HINDEXED - std.COMBINER_NAMED:       "create_hindexed",
	std.COMBINER_INDEXED_BLOCK - std.COMBINER_NAMED:  "create_indexed_block",
	std.COMBINER_HINDEXED_BLOCK - std.COMBINER_NAMED: "create_hindexed_block",
	std.COMBINER_STRUCT - std.COMBINER_NAMED:         "create_struct",
	std.COMBINER_SUBARRAY - std.COMBINER_NAMED:       "create_subarray",
	std.COMBINER_DARRAY - std.COMBINER_NAMED:         "create_darray",
	std.COMBINER_F90_REAL - std.COMBINER_NAMED:       "create_f90_real",
	std.COMBINER_F90_COMPLEX - std.COMBINER_NAMED:    "create_f90_complex",
	std.COMBINER_F90_INTEGER - std.COMBINER_NAMED:    "create_f90_integer",
	std.COMBINER_RESIZED - std.COMBINER_NAMED:        "create_resized",
	std.COMBINER_VALUE_INDEX - std.COMBINER_NAMED:    "get_value_index",
}

// Footprint estimates the bytes of memory that t keeps alive, up to a gigabyte or so.
func (t *Type) Footprint() int {
	const forEachNumber = 8 + int(unsafe.Sizeof(part{}))
	if t.IsPredefined() {
		return 0
	}
	return t.inherited + int(unsafe.Sizeof(*t)) + forEachNumber*cap(t.recipe.numbers) + 2*int(unsafe.Sizeof(loop{}))*cap(t.room.loops)
}

// Discard lets go of the lists of a type that nothing will use again.
func (t *Type) Discard() {
	t.shape, t.recipe, t.room, t.oneType[0], t.built = shape{}, recipe{}, storage{}, nil, false
}

// setBounds sets all that follows from a type's shape.
func (t *Type) setBounds(a *arithmetic) {
	t.lb, t.extent = t.bounds(a)
	t.classify()
}

func (t *Type) classify() {
	const small = 1 << 30
	whole := t.loop.isRun() && t.extent == t.size
	t.dense, t.fewItems, t.solid = t.size == 0 || whole, 0, false
	if uint64(t.size|(t.extent+small)|(t.data.low+small)|(t.data.high+small)) < 2*small {
		t.fewItems, t.solid = 2*small, whole && t.size < smallCount && !t.any()
	}
}
