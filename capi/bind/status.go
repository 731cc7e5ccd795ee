package bind

import (
	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/mem"
	"dunlin/core/std"
)

// A statusLayout reads and writes an ABI's MPI_Status, with values in that ABI's numbering.
type statusLayout interface {
	load(array uintptr) core.Status
	store(array uintptr, element int, s core.Status)
}

type mpichStatus struct {
	countLow              uint32
	countHighAndCancelled uint32
	source, tag, err      int32
}

func (mpichStatus) load(addr uintptr) core.Status {
	s := mem.At[mpichStatus](addr)
	return core.Status{
		Source: s.source, Tag: s.tag, StatusNotes: core.StatusNotes{Error: int(s.err), Cancelled: s.countHighAndCancelled&1 != 0},
		Bytes: int64(s.countHighAndCancelled>>1)<<32 | int64(s.countLow),
	}
}

func (mpichStatus) store(addr uintptr, element int, from core.Status) {
	s := &mem.Slice[mpichStatus](addr, element+1)[element]
	s.countLow, s.countHighAndCancelled = uint32(from.Bytes), uint32(from.Bytes>>32<<1|number(from.Cancelled))
	s.source, s.tag = from.Source, from.Tag
	if from.HasError {
		s.err = int32(from.Error)
	}
}

// A countLastStatus has its public fields first. The rest is Open MPI's, and free in the standard ABI.
type countLastStatus struct {
	source, tag, err, cancelled int32
	bytes                       [2]uint32 // Fortran's array and the standard ABI's status are not aligned for more
}

func (s *countLastStatus) get() core.Status {
	return core.Status{Source: s.source, Tag: s.tag, StatusNotes: core.StatusNotes{Error: int(s.err), Cancelled: s.cancelled != 0},
		Bytes: int64(s.bytes[1])<<32 | int64(s.bytes[0])}
}

func (s *countLastStatus) set(from core.Status) {
	s.source, s.tag, s.cancelled = from.Source, from.Tag, int32(number(from.Cancelled))
	s.bytes = [2]uint32{uint32(from.Bytes), uint32(from.Bytes >> 32)}
	if from.HasError {
		s.err = int32(from.Error)
	}
}

type openmpiStatus struct{ countLastStatus }

func (openmpiStatus) load(addr uintptr) core.Status { return mem.At[openmpiStatus](addr).get() }

func (openmpiStatus) store(addr uintptr, element int, from core.Status) {
	mem.Slice[openmpiStatus](addr, element+1)[element].set(from)
}

type standardStatus struct {
	countLastStatus
	_ [2]int32
}

func (standardStatus) load(addr uintptr) core.Status { return mem.At[standardStatus](addr).get() }

func (standardStatus) store(addr uintptr, element int, from core.Status) {
	mem.Slice[standardStatus](addr, element+1)[element].set(from)
}

// inStatus leaves the source, tag and error in the ABI's numbering, since the core never reads them.
func (c *call) inStatus(i int) core.Status {
	if c.address(i) == frame.NoStatus {
		c.fail(i, std.ERR_ARG, "this call needs a real status, not MPI_STATUS_IGNORE or a null pointer")
		return core.Status{}
	}
	c.statusCameIn = true
	return c.abi.status.load(c.address(i))
}

func (c *call) outStatus(i int, s core.Status) {
	if c.address(i) != frame.NoStatus {
		c.putStatus(i, 0, s)
	}
}

func (c *call) outStatusArray(i int, statuses []core.Status, _ int) {
	for element := 0; c.address(i) != frame.NoStatus && element < len(statuses); element++ {
		c.putStatus(i, element, statuses[element])
	}
}

func (c *call) putStatus(i, element int, s core.Status) {
	if !c.statusCameIn && !s.Verbatim {
		s.Source, s.Tag = int32(c.fromCore(setRank, int64(s.Source))), int32(c.fromCore(setTag, int64(s.Tag)))
	}
	if s.HasError && !c.statusCameIn {
		s.Error = int(c.fromCore(setError, int64(s.Error)))
	}
	c.abi.status.store(c.address(i), element, s)
}
