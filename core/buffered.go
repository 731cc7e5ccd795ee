package core

import (
	"cmp"
	"math"

	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// An attachedBuffer is the program's budget for buffered sends. The copies live in the core's own
// memory, so the budget never fragments and the program's buffer is never touched.
type attachedBuffer struct {
	addr       uintptr
	size, used int64
	// The epochs from oldest to newest may have messages left.
	oldest, newest *bufferEpoch
}

// A bufferEpoch is the messages between two flushes.
type bufferEpoch struct {
	buffer   *attachedBuffer
	number   int
	messages int
	next     *bufferEpoch
}

func (e *bufferEpoch) refund(size int64) {
	e.buffer.used -= bufferedCost(size)
	e.messages--
	e.buffer.dropEmptyEpochs()
}

func (b *attachedBuffer) dropEmptyEpochs() {
	for b.oldest != b.newest && b.oldest.messages == 0 {
		b.oldest = b.oldest.next
	}
}

// A flush waits for the messages that a buffer held when it began. last is nil if there is no buffer.
type flush struct{ last *bufferEpoch }

func (b *attachedBuffer) flush() flush {
	if b == nil {
		return flush{}
	}
	last := b.newest
	last.next = &bufferEpoch{buffer: b, number: last.number + 1}
	b.newest = last.next
	b.dropEmptyEpochs()
	return flush{last}
}

func (f flush) done() bool             { return f.last == nil || f.last.buffer.oldest.number > f.last.number }
func (flush) start()                   {}
func (flush) outcome() (Status, error) { return Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG}, nil }
func (flush) release() error           { return nil }
func (flush) cancel() error            { return nil }

func (f flush) needs(n *p2p.Needs) {
	n.Transfers(func(w p2p.Watcher) bool {
		r, ok := w.(*Request)
		return ok && r.account != nil && r.account.buffer == f.last.buffer && r.account.number <= f.last.number
	})
}

// bufferedCost is within MPI_BSEND_OVERHEAD of the size in every ABI.
func bufferedCost(size int64) int64 { return size + 64 }

func (p *Process) attach(place **attachedBuffer, addr uintptr, size int64) error {
	switch {
	case *place != nil:
		return errs.Arg(std.ERR_BUFFER, "buffer", "a buffer is already attached")
	case addr == std.BUFFER_AUTOMATIC:
		size = math.MaxInt64
	case size < 0:
		return errs.Arg(std.ERR_ARG, "size", "it is negative")
	case addr == 0 && size > 0:
		return errs.Arg(std.ERR_BUFFER, "buffer", "it is null")
	}
	p.startService()
	b := &attachedBuffer{addr: addr, size: size}
	b.oldest = &bufferEpoch{buffer: b}
	b.newest, *place = b.oldest, b
	return nil
}

func (p *Process) detach(place **attachedBuffer) (uintptr, int64, error) {
	b := *place
	if b == nil {
		return 0, 0, nil
	}
	*place = nil
	p.engine.WaitFor(func() bool { return b.used == 0 }, flush{b.newest}.needs)
	if b.addr == std.BUFFER_AUTOMATIC {
		b.size = 0
	}
	return b.addr, b.size, nil
}

func (p *Process) flushBuffer(b *attachedBuffer) error {
	f := b.flush()
	p.engine.WaitFor(f.done, f.needs)
	return nil
}

func (p *Process) beginFlush(b *attachedBuffer) (*Request, error) {
	return p.Begin(p.newActivity(b.flush(), p.self))
}

// BufferAttach implements MPI_Buffer_attach.
func (p *Process) BufferAttach(addr uintptr, size int64) error {
	return p.attach(&p.attached, addr, size)
}

// BufferDetach implements MPI_Buffer_detach.
func (p *Process) BufferDetach() (uintptr, int64, error) { return p.detach(&p.attached) }

// BufferFlush implements MPI_Buffer_flush.
func (p *Process) BufferFlush() error { return p.flushBuffer(p.attached) }

// BufferIflush implements MPI_Buffer_iflush.
func (p *Process) BufferIflush() (*Request, error) { return p.beginFlush(p.attached) }

// CommAttachBuffer implements MPI_Comm_attach_buffer.
func (p *Process) CommAttachBuffer(c *Comm, addr uintptr, size int64) error {
	return p.attach(&c.attached, addr, size)
}

// CommDetachBuffer implements MPI_Comm_detach_buffer.
func (p *Process) CommDetachBuffer(c *Comm) (uintptr, int64, error) { return p.detach(&c.attached) }

// CommFlushBuffer implements MPI_Comm_flush_buffer.
func (p *Process) CommFlushBuffer(c *Comm) error { return p.flushBuffer(c.attached) }

// CommIflushBuffer implements MPI_Comm_iflush_buffer.
func (p *Process) CommIflushBuffer(c *Comm) (*Request, error) { return p.beginFlush(c.attached) }

// SessionAttachBuffer implements MPI_Session_attach_buffer.
func (p *Process) SessionAttachBuffer(s *Session, addr uintptr, size int64) error {
	return p.attach(&s.attached, addr, size)
}

// SessionDetachBuffer implements MPI_Session_detach_buffer.
func (p *Process) SessionDetachBuffer(s *Session) (uintptr, int64, error) {
	return p.detach(&s.attached)
}

// SessionFlushBuffer implements MPI_Session_flush_buffer.
func (p *Process) SessionFlushBuffer(s *Session) error { return p.flushBuffer(s.attached) }

// SessionIflushBuffer implements MPI_Session_iflush_buffer.
func (p *Process) SessionIflushBuffer(s *Session) (*Request, error) { return p.beginFlush(s.attached) }

// bufferFor returns the buffer that serves a communicator, or nil.
func (p *Process) bufferFor(c *Comm) *attachedBuffer {
	if c.session != nil {
		return cmp.Or(c.attached, c.session.attached, p.attached)
	}
	return cmp.Or(c.attached, p.attached)
}

func (b *attachedBuffer) fits(size int64) bool { return size <= b.size-b.used-bufferedCost(0) }

// checkRoom refuses a message that an attached buffer has no room for.
func (p *Process) checkRoom(b *attachedBuffer, size int64) error {
	if b == nil {
		return errs.New(std.ERR_BUFFER, "a buffered send needs MPI_Buffer_attach first")
	}
	if !b.fits(size) && !p.engine.Test(func() bool { return b.fits(size) }) {
		return errs.New(std.ERR_BUFFER, "the message has %d bytes, plus MPI_BSEND_OVERHEAD, and the attached buffer has %d of its %d free", size, b.size-b.used, b.size)
	}
	return nil
}

// sendBuffered sends a copy of r's data, on a request of its own.
func (p *Process) sendBuffered(r *Request) error {
	if r.transfer.Rank == std.PROC_NULL {
		return nil
	}
	b, size := p.bufferFor(r.comm), r.transfer.Buffer.Size()
	refusal := p.checkRoom(b, size)
	if refusal != nil {
		if err := p.excuseUnbuffered(r.comm, size, refusal); err != nil {
			return err
		}
	}
	if p.engine.ProgressIfDue(); !p.thorough && p.engine.TrySendBuffer(r.transfer.Address, r.transfer.Buffer, nil) {
		return nil
	}
	copied := p.newTransfer(sending, r.comm, r.transfer.Address, r.transfer.Buffer)
	if err := copied.stage(&copied.transfer.Buffer); err != nil {
		p.recycle(copied)
		return err
	}
	if copied.transfer.Signature = r.transfer.Signature; refusal == nil {
		copied.account = b.newest
		b.used += bufferedCost(size)
		b.newest.messages++
	}
	p.engine.Send(&copied.transfer)
	p.abandon(copied)
	return nil
}
