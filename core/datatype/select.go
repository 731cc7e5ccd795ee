package datatype

import (
	"slices"
	"sync"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// gfortran's kinds on x86-64, in the order in which SELECTED_REAL_KIND and SELECTED_INT_KIND try them.
var (
	realKinds = [...]struct {
		precision, exponentRange int64
		real, complex            int
	}{
		{6, 37, std.REAL4, std.COMPLEX8},
		{15, 307, std.REAL8, std.COMPLEX16},
		{18, 4931, std.LONG_DOUBLE, std.C_LONG_DOUBLE_COMPLEX},
		{33, 4931, std.REAL16, std.COMPLEX32},
	}
	integerKinds = [...]struct {
		exponentRange int64
		integer       int
	}{{2, std.INTEGER1}, {4, std.INTEGER2}, {9, std.INTEGER4}, {18, std.INTEGER8}, {38, std.INTEGER16}}
)

// F90Integer returns the type of INTEGER(SELECTED_INT_KIND(r)).
func F90Integer(r int64) (*Type, error) {
	for _, k := range integerKinds {
		if r <= k.exponentRange {
			return f90Type(k.integer, std.COMBINER_F90_INTEGER, r), nil
		}
	}
	return nil, errs.Arg(std.ERR_ARG, "r", "no kind of integer has that range")
}

// F90Real returns the type of REAL(SELECTED_REAL_KIND(p, r)). One of the two may be std.UNDEFINED.
func F90Real(p, r int64) (*Type, error) { return f90Float(std.COMBINER_F90_REAL, p, r) }

// F90Complex is F90Real for COMPLEX.
func F90Complex(p, r int64) (*Type, error) { return f90Float(std.COMBINER_F90_COMPLEX, p, r) }

func f90Float(combiner int, p, r int64) (*Type, error) {
	if p == std.UNDEFINED && r == std.UNDEFINED {
		return nil, errs.Arg(std.ERR_ARG, "p", "the precision and the range cannot both be MPI_UNDEFINED")
	}
	for _, k := range realKinds {
		if p > k.precision || r > k.exponentRange {
			continue
		}
		if combiner == std.COMBINER_F90_COMPLEX {
			return f90Type(k.complex, combiner, p, r), nil
		}
		return f90Type(k.real, combiner, p, r), nil
	}
	if p > realKinds[len(realKinds)-1].precision {
		return nil, errs.Arg(std.ERR_ARG, "p", "no kind of real number has that precision")
	}
	return nil, errs.Arg(std.ERR_ARG, "r", "no kind of real number has that range")
}

func f90Type(id, combiner int, arguments ...int64) *Type {
	like := Predefined(id)
	t := newScalar(like.kind, like.size, like.externalSize)
	t.recipe = recipe{combiner: combiner, numbers: arguments}
	return intern(t)
}

// ValueIndex returns the pair type for MPI_MINLOC and MPI_MAXLOC, a named one if possible, or nil
// if the two types make no pair.
func ValueIndex(value, index *Type) *Type {
	for _, p := range pairs {
		if p.value == value.id && p.index == index.id {
			return Predefined(p.id)
		}
	}
	if !index.kind.isInteger() || !value.kind.isInteger() && value.kind != Float && value.kind != Extended {
		return nil
	}
	t := newPair(value, index)
	t.recipe.combiner = std.COMBINER_VALUE_INDEX
	return intern(t)
}

// unnamed holds the predefined types that are made on demand, by unnamedKey. A program cannot free
// them, so equal requests must get the same one.
var unnamed sync.Map

type unnamedKey struct {
	combiner int
	numbers  [2]int64
	types    [2]*Type
}

func intern(t *Type) *Type {
	key := unnamedKey{combiner: t.recipe.combiner}
	copy(key.numbers[:], t.recipe.numbers)
	copy(key.types[:], t.recipe.types)
	first, _ := unnamed.LoadOrStore(key, t)
	return first.(*Type)
}

// MatchSize returns the named Fortran type of a std type class that has size bytes.
func MatchSize(class int, size int64) (*Type, error) {
	var ids []int
	switch class {
	case std.TYPECLASS_INTEGER:
		ids = []int{std.INTEGER1, std.INTEGER2, std.INTEGER4, std.INTEGER8, std.INTEGER16}
	case std.TYPECLASS_REAL:
		ids = []int{std.REAL2, std.REAL4, std.REAL8, std.REAL16}
	case std.TYPECLASS_COMPLEX:
		ids = []int{std.COMPLEX4, std.COMPLEX8, std.COMPLEX16, std.COMPLEX32}
	default:
		return nil, errs.Arg(std.ERR_ARG, "typeclass", "it is not an MPI_TYPECLASS_ constant")
	}
	i := slices.IndexFunc(ids, func(id int) bool { return Predefined(id).size == size })
	if i < 0 {
		return nil, errs.Arg(std.ERR_ARG, "size", "no type of that class has that size")
	}
	return Predefined(ids[i]), nil
}
