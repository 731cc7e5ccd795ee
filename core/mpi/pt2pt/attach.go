package pt2pt

import (
	"math"

	"dunlin/core/bsend"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// This file attaches, flushes and detaches the buffers of a process, a session and a communicator.

func (p *Part) attach(place **bsend.Buffer, addr uintptr, size int64) error {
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
	p.inst.StartProgressThread()
	*place = bsend.New(addr, size)
	return nil
}

func (p *Part) detach(place **bsend.Buffer) (uintptr, int64, error) {
	b := *place
	if b == nil {
		return 0, 0, nil
	}
	*place = nil
	err := p.flushBuffer(b)
	if b.Addr == std.BUFFER_AUTOMATIC {
		return b.Addr, 0, err
	}
	return b.Addr, b.Size, err
}

// A flush is the request.Operation that waits for the messages that a buffer held when it began.
type flush struct {
	request.Base
	bsend.Flush
}

func (f *flush) Start(check.Form) error           { return nil }
func (f *flush) Outcome() (request.Status, error) { return request.NoStatus(), nil }
func (f *flush) Release() error                   { return nil }
func (f *flush) Free() error                      { return f.Recycle() }

func (f *flush) Needs(n *p2p.Needs) {
	n.Transfers(func(w p2p.Watcher) bool {
		r, ok := w.(*request.Request)
		if !ok {
			return false
		}
		copied, ok := r.Operation().(*bufferedCopy)
		return ok && f.Awaits(copied.charge)
	})
}

func (p *Part) flushBuffer(b *bsend.Buffer) error {
	f := flush{Flush: b.Flush()}
	p.inst.Engine.WaitFor(f.Done, f.Needs)
	return nil
}

func (p *Part) beginFlush(b *bsend.Buffer) (*request.Request, error) {
	f := &flush{Flush: b.Flush()}
	return p.requests.Begin(p.requests.Init(&f.Request, f, request.Traits{}).Open(p.objects.Self))
}

// BufferAttach implements MPI_Buffer_attach.
func (p *Part) BufferAttach(addr uintptr, size int64) error {
	return p.attach(&p.attached, addr, size)
}

// BufferDetach implements MPI_Buffer_detach.
func (p *Part) BufferDetach() (uintptr, int64, error) { return p.detach(&p.attached) }

// BufferFlush implements MPI_Buffer_flush.
func (p *Part) BufferFlush() error { return p.flushBuffer(p.attached) }

// BufferIflush implements MPI_Buffer_iflush.
func (p *Part) BufferIflush() (*request.Request, error) { return p.beginFlush(p.attached) }

// CommAttachBuffer implements MPI_Comm_attach_buffer.
func (p *Part) CommAttachBuffer(c *object.Comm, addr uintptr, size int64) error {
	return p.attach(&c.Attached, addr, size)
}

// CommDetachBuffer implements MPI_Comm_detach_buffer.
func (p *Part) CommDetachBuffer(c *object.Comm) (uintptr, int64, error) { return p.detach(&c.Attached) }

// CommFlushBuffer implements MPI_Comm_flush_buffer.
func (p *Part) CommFlushBuffer(c *object.Comm) error { return p.flushBuffer(c.Attached) }

// CommIflushBuffer implements MPI_Comm_iflush_buffer.
func (p *Part) CommIflushBuffer(c *object.Comm) (*request.Request, error) {
	return p.beginFlush(c.Attached)
}

// SessionAttachBuffer implements MPI_Session_attach_buffer.
func (p *Part) SessionAttachBuffer(s *object.Session, addr uintptr, size int64) error {
	return p.attach(&s.Attached, addr, size)
}

// SessionDetachBuffer implements MPI_Session_detach_buffer.
func (p *Part) SessionDetachBuffer(s *object.Session) (uintptr, int64, error) {
	return p.detach(&s.Attached)
}

// SessionFlushBuffer implements MPI_Session_flush_buffer.
func (p *Part) SessionFlushBuffer(s *object.Session) error { return p.flushBuffer(s.Attached) }

// SessionIflushBuffer implements MPI_Session_iflush_buffer.
func (p *Part) SessionIflushBuffer(s *object.Session) (*request.Request, error) {
	return p.beginFlush(s.Attached)
}
