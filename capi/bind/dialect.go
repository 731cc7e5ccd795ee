package bind

import (
	"dunlin/core"
	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A set is a group of constants from tools/api/constants.txt.
type set uint8

// A translation maps a constant. Any other value comes back unchanged, with false.
type translation func(value int64) (int64, bool)

// A dialect is an ABI, as far as Go has to know it.
type dialect struct {
	name       string
	handleSize uintptr
	status     statusLayout
	in, out    [sets]translation
	limit      func(name string) int // the MPI_MAX_ constants
}

func (s set) holdsHandles() bool { return s != noSet && s <= setKeyval }

// toCore translates one of the program's values. It never turns a bad value into a good one.
func (d *dialect) toCore(s set, value int64) int64 {
	switch {
	case s == noSet, value >= 0 && (s == setRank || s == setTag):
		return value
	case s.holdsHandles() && handle.ID(value).Dynamic():
		return int64(handle.ID(value))
	}
	translated, constant := d.in[s](value)
	switch {
	case s == setDistributionArg && constant: // the standard ABI's value is also a valid block size
		return datatype.DefaultDarg
	case constant:
		return translated
	case s == setDistributionArg, s == setError && value >= core.FirstUserCode, s == setSplitType && value == std.UNDEFINED:
		return value
	case s.holdsHandles():
		return 0
	}
	return core.Invalid
}

// fromCore translates one of the core's values.
func (d *dialect) fromCore(s set, value int64) int64 {
	switch {
	case s == noSet, value >= 0 && (s == setRank || s == setTag):
		return value
	case s.holdsHandles() && handle.ID(value).Dynamic():
		return int64(int32(value))
	case s == setDistributionArg && value != datatype.DefaultDarg:
		return value
	case s == setDistributionArg:
		value = std.DISTRIBUTE_DFLT_DARG
	}
	translated, _ := d.out[s](value)
	return translated
}
