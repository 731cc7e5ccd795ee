package core

import (
	"math"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// An attachedBuffer is the program's budget for buffered sends. The copies live in the core's own
// memory, so the budget never fragments and the program's buffer is never touched.
type attachedBuffer struct {
	addr       uintptr
	size, used int64
}

// bufferedCost is within MPI_BSEND_OVERHEAD of the size in every ABI.
func bufferedCost(size int64) int64 { return size + 64 }

// BufferAttach implements MPI_Buffer_attach.
func (p *Process) BufferAttach(addr uintptr, size int64) error {
	switch {
	case p.attached != nil:
		return errs.Arg(std.ERR_BUFFER, "buffer", "a buffer is already attached")
	case addr == std.BUFFER_AUTOMATIC:
		size = math.MaxInt64
	case size < 0:
		return errs.Arg(std.ERR_ARG, "size", "it is negative")
	case addr == 0 && size > 0:
		return errs.Arg(std.ERR_BUFFER, "buffer", "it is null")
	}
	p.startService()
	p.attached = &attachedBuffer{addr: addr, size: size}
	return nil
}

// BufferDetach implements MPI_Buffer_detach.
func (p *Process) BufferDetach() (uintptr, int64, error) {
	b := p.attached
	if b == nil {
		return 0, 0, nil
	}
	p.attached = nil
	p.engine.Wait(func() bool { return b.used == 0 })
	if b.addr == std.BUFFER_AUTOMATIC {
		b.size = 0
	}
	return b.addr, b.size, nil
}

// sendBuffered sends a copy of r's data, on a request of its own.
func (p *Process) sendBuffered(r *Request) error {
	if r.transfer.Rank == std.PROC_NULL {
		return nil
	}
	b, size := p.attached, r.transfer.Buffer.Size()
	if b == nil {
		return errs.New(std.ERR_BUFFER, "a buffered send needs MPI_Buffer_attach first")
	}
	fits := func() bool { return bufferedCost(size) <= b.size-b.used }
	if !fits() && !p.engine.Test(fits) {
		return errs.New(std.ERR_BUFFER, "the message has %d bytes, plus MPI_BSEND_OVERHEAD, and the attached buffer has %d of its %d free", size, b.size-b.used, b.size)
	}
	copied := p.newTransfer(sending, r.comm, r.transfer.Address, r.transfer.Buffer)
	copied.transfer.Buffer, copied.account = copied.stage(r.transfer.Buffer), b
	b.used += bufferedCost(size)
	p.engine.Send(&copied.transfer)
	p.abandon(copied)
	return nil
}
