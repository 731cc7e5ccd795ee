package lenience

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
)

// The standard forbids passing one buffer as both input and output. Programs do it for MPI_IN_PLACE, and
// the result is the same here, so it gets a warning. Where the vendor refuses it, a program that handles its errors is told.

// CheckApart refuses data whose place is also the result's. c is nil if the call has no communicator.
func (p *Policy) CheckApart(c *object.Comm, in, out datatype.Buffer, name string) error {
	if in.Addr != out.Addr || in.Size() == 0 || out.Size() == 0 {
		return nil
	}
	inStart, _ := in.Type.TrueExtent()
	outStart, _ := out.Type.TrueExtent()
	if inStart != outStart {
		return nil
	}
	if !p.LikeOpenMPI() && !p.IgnoresErrors(c) {
		return Tolerable(errs.Arg(std.ERR_BUFFER, name, "the call's input and output are the same memory"))
	}
	p.Warn(c, "a call%s has the same memory for its input and output", "")
	return nil
}

// CheckAllApart is CheckApart for each rank's pair of blocks.
func (p *Policy) CheckAllApart(c *object.Comm, ins, outs []datatype.Buffer, name string) error {
	for i := range ins {
		if err := p.CheckApart(c, ins[i], outs[i], name); err != nil {
			return err
		}
	}
	return nil
}
