package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// The library cannot see the types of a call's variables. So where a compiler flag has widened
// Fortran's and the wrapper has not checked the calls, it warns once. link.Wide has the warnings still to give.

func (c *call) warnOfWideTypes() {
	for i, p := range c.params {
		if p.set.holdsHandles() && p.set != setKeyval && !p.fresh && (p.shape == immediate || p.shape == reference) {
			c.warnOfWideTypesAt(c.inID(i))
		}
	}
}

// warnOfWideTypesAt is for each handle that the call is given.
func (c *call) warnOfWideTypesAt(id handle.ID) {
	if c.link.Wide&frame.WideInteger != 0 && c.process.WarnForJob("code that includes mpif.h was compiled with 8-byte default integers, and MPI's have 4 bytes: "+
		"results are wrong unless statuses, arrays, outputs and MPI_INTEGER's data have kind 4; Dunlin's mpif90 checks that") {
		c.link.Wide &^= frame.WideInteger
	}
	isReal := id == std.REAL || id == std.COMPLEX || id == std.TWO_REAL
	if c.link.Wide&frame.WideReal != 0 && isReal && c.process.WarnForJob("code that includes mpif.h was compiled with a wider default REAL, and "+
		std.HandleName(int(id))+" is for kind 4: results are wrong unless its data has that kind; Dunlin's mpif90 checks that") {
		c.link.Wide &^= frame.WideReal
	}
}
