package bind

import (
	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/handle"
)

// This file gives handles that are made at run time the look of the vendor's, since programs test
// their sign, use them as units and indexes, and keep them in narrower variables.
// capi/front/handles.h converts between C's and Fortran's.

var kindOf = [sets]uint8{
	setComm: handle.Comm, setGroup: handle.Group, setDatatype: handle.Datatype, setOp: handle.Op,
	setRequest: handle.Request, setMessage: handle.Message, setInfo: handle.Info, setErrhandler: handle.Errhandler,
	setWin: handle.Win, setFile: handle.File, setSession: handle.Session, setKeyval: handle.Keyval,
}

// numbering returns the serial numbers that the ABI's integers of a kind are. If it is the zero one,
// they are IDs, which are negative.
func (a *abi) numbering(kind uint8) handle.Numbering {
	// Above the vendor's predefined handles, and above the units that Fortran has open from the start.
	const first, firstDatatype = 16, 96
	switch {
	case a.name == "openmpi" && kind == handle.Datatype:
		return handle.Numbering{First: firstDatatype, Small: true}
	case a.name == "openmpi":
		return handle.Numbering{First: first, Small: true}
	case kind != handle.File:
		return handle.Numbering{}
	case a.name == "standard":
		return handle.Numbering{First: frame.FirstStandardHandle}
	}
	return handle.Numbering{First: first}
}

func (a *abi) numberHandles(p *core.Process) {
	for kind, numbering := range map[uint8]*handle.Numbering{
		handle.Comm: &p.Objects.Comms.Numbering, handle.Group: &p.Objects.Groups.Numbering, handle.Datatype: &p.Objects.Datatypes.Numbering,
		handle.Op: &p.Objects.Ops.Numbering, handle.Request: &p.Requests.Numbering, handle.Message: &p.Objects.Messages.Numbering,
		handle.Info: &p.Objects.Infos.Numbering, handle.Errhandler: &p.Objects.Errhandlers.Numbering, handle.Win: &p.Objects.Wins.Numbering,
		handle.File: &p.Objects.Files.Numbering, handle.Session: &p.Objects.Sessions.Numbering, handle.Keyval: &p.Objects.Keys.Numbering,
	} {
		*numbering = a.numbering(kind)
	}
}

// handleValues has, for each kind, the values that a language's dynamic handles can have.
type handleValues [handle.Kinds]struct {
	zero  int64 // the value of serial number 0
	first int64
}

func (a *abi) handleValues(inC bool) (values handleValues) {
	for kind := range uint8(handle.Kinds) {
		id, first := handle.Make(kind, 0), a.numbering(kind).First
		switch values[kind].first = int64(first); {
		case inC && kind != handle.Keyval && (a.handleSize == 8 || kind == handle.File):
			values[kind].zero = frame.HandlePointer | int64(id)
		case first == 0:
			values[kind].zero = int64(int32(id))
		}
	}
	return values
}

// id returns the dynamic handle that a program's value stands for, if it can be one.
func (v *handleValues) id(s set, value int64) (handle.ID, bool) {
	kind := kindOf[s]
	serial := value - v[kind].zero
	return handle.Make(kind, uint32(serial)), serial >= v[kind].first && serial < handle.Serials
}

func (v *handleValues) value(id handle.ID) int64 { return v[id.Kind()].zero + int64(id.Serial()) }

// passedHandle returns a handle as the program wrote it, though Fortran's entry point has made it C's.
func (c *call) passedHandle(i int) int64 {
	value := c.raw(i)
	switch id := handle.ID(value); {
	case !c.fortran() || value != frame.HandlePointer|int64(id):
		return value
	case id.Dynamic():
		return c.handles.value(id)
	}
	return int64(int32(value))
}
