package bind

import (
	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/mpi/errhandling"
	"dunlin/core/std"
)

// A set is a group of constants from tools/api/constants.txt.
type set uint8

// A translation maps a constant. Any other value comes back unchanged, with false.
type translation func(value int64) (int64, bool)

// An abi is a binary interface, as far as Go has to know it.
type abi struct {
	name       string
	handleSize uintptr
	longestKey int // of an info object
	status     statusLayout
	predefined []predefinedHandle // unless they are addresses
	numbers    translations       // where C's handles are addresses, these are Fortran's
	limits     [limits]int        // the MPI_MAX_ constants
}

type translations struct{ in, out [sets]translation }

// A dialect is the values of an ABI's constants in one language.
type dialect struct {
	handleSize uintptr // but for files
	handles    handleValues
	nulls      [setKeyval + 1]int64
	offsets    [setKeyval + 1]int64 // from the ID of a handle that was made at run time to its value
	translations
	translators [sets]func(int64) int64 // toCore, for the arrays that the core reads
}

// dialect returns C's or Fortran's. Any addresses take the place of its numbers for handles.
func (a *abi) dialect(inC bool, addresses *immediates) *dialect {
	d := &dialect{handleSize: 4, handles: a.handleValues(inC), translations: a.numbers}
	if inC {
		d.handleSize = a.handleSize
	}
	for s := noSet + 1; s < sets; s++ {
		if addresses != nil && s < setKeyval {
			d.in[s], d.out[s] = addresses.predefinedID, addresses.predefinedValue
		}
		if s.holdsHandles() {
			first := handle.Make(kindOf[s], 0)
			d.nulls[s], d.offsets[s] = d.fromCore(s, nulls[s]), d.handles.value(first)-int64(first)
		}
		d.translators[s] = func(value int64) int64 { return d.toCore(s, value) }
	}
	return d
}

func (s set) holdsHandles() bool { return s != noSet && s <= setKeyval }

// toCore translates one of the program's values. It never turns a bad value into a good one.
func (d *dialect) toCore(s set, value int64) int64 {
	switch {
	case s == noSet, value >= 0 && (s == setRank || s == setTag):
		return value
	case s.holdsHandles():
		if id, dynamic := d.handles.id(s, value); dynamic {
			return int64(id)
		}
	}
	translated, constant := d.in[s](value)
	switch {
	case s == setDistributionArg && constant: // the standard ABI's value is also a valid block size
		return datatype.DefaultDarg
	case constant:
		return translated
	case s == setDistributionArg, s == setError && value >= errhandling.FirstUserCode, s == setSplitType && value == std.UNDEFINED:
		return value
	case s.holdsHandles():
		return 0
	}
	return args.Invalid
}

// fromCore translates one of the core's values.
func (d *dialect) fromCore(s set, value int64) int64 {
	switch {
	case s == noSet, value >= 0 && (s == setRank || s == setTag):
		return value
	case s.holdsHandles() && handle.ID(value).Dynamic():
		return d.handles.value(handle.ID(value))
	case s == setDistributionArg && value != datatype.DefaultDarg:
		return value
	case s == setDistributionArg:
		value = std.DISTRIBUTE_DFLT_DARG
	}
	translated, _ := d.out[s](value)
	return translated
}
