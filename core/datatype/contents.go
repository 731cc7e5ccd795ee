package datatype

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Form tells which of a constructor's two bindings the program called. It changes nothing but
// the arrangement of the type's contents.
type Form bool

// The forms.
const (
	Ordinary   Form = false
	LargeCount Form = true // the _c binding
)

// wide returns the range of numbers that the contents do not list as integers: the addresses of
// the ordinary form, or the large counts of the other.
func (r *recipe) wide() (from, to int) {
	n := len(r.numbers)
	if r.form == LargeCount {
		switch r.combiner {
		case std.COMBINER_SUBARRAY: // all between ndims and order
			return 1, n - 1
		case std.COMBINER_DARRAY: // the global sizes
			return 3, 3 + int(r.numbers[2])
		}
		return 0, n
	}
	switch r.combiner {
	case std.COMBINER_HVECTOR:
		return 2, n
	case std.COMBINER_HINDEXED, std.COMBINER_HINDEXED_BLOCK, std.COMBINER_STRUCT:
		return n - int(r.numbers[0]), n
	case std.COMBINER_RESIZED:
		return 0, n
	}
	return n, n
}

// Combiner names a type's constructor.
func (t *Type) Combiner() int { return t.recipe.combiner }

// An Envelope gives the lengths of a type's Contents.
type Envelope struct{ Integers, Addresses, LargeCounts, Types int }

// Envelope returns what MPI_Type_get_envelope_c does. The ordinary binding must refuse a type
// that has large counts.
func (t *Type) Envelope() Envelope {
	r := &t.recipe
	if r.combiner == std.COMBINER_NAMED {
		return Envelope{}
	}
	from, to := r.wide()
	e := Envelope{Integers: len(r.numbers) - (to - from), Types: len(r.types)}
	if r.form == LargeCount {
		e.LargeCounts = to - from
	} else {
		e.Addresses = to - from
	}
	return e
}

// Contents are a constructor's arguments, arranged as the standard lists them. Orders and
// distributions are std constants, and a default distribution argument is DefaultDarg.
type Contents struct {
	Integers, Addresses, LargeCounts []int64
	Types                            []*Type
}

// Contents returns what MPI_Type_get_contents_c does, in slices that the caller must not change.
func (t *Type) Contents() (c Contents, err error) {
	r := &t.recipe
	if r.combiner == std.COMBINER_NAMED {
		return c, errs.Arg(std.ERR_TYPE, "datatype", "a named type has no contents")
	}
	from, to := r.wide()
	if c.Types = r.types; to < len(r.numbers) {
		c.Integers = slices.Concat(r.numbers[:from], r.numbers[to:])
	} else if from > 0 {
		c.Integers = r.numbers[:from]
	}
	switch {
	case from == to:
	case r.form == LargeCount:
		c.LargeCounts = r.numbers[from:to]
	default:
		c.Addresses = r.numbers[from:to]
	}
	return c, nil
}
