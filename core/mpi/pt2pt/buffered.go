package pt2pt

import (
	"cmp"

	"dunlin/core/args"
	"dunlin/core/bsend"
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// A bufferedSend is done as soon as it has started. Its own message never starts: a bufferedCopy carries the data.
type bufferedSend struct{ send }

// Bsend implements MPI_Bsend.
func (p *Part) Bsend(data *args.Data, dest, tag int, c *object.Comm) (*request.Request, error) {
	to, b, err := p.checkSend(data, dest, tag, c)
	if err != nil {
		return nil, err
	}
	s := p.freeBuffered.Take()
	if s.IsNew() {
		s.part = p
		p.requests.Init(&s.Request, s, request.Traits{Transfer: &s.message})
	}
	s.message.Address, s.message.Buffer = to, b
	return s.Open(c), nil
}

func (s *bufferedSend) Start(check.Form) error {
	if s.part.inst.Thorough {
		if err := s.watch(); err != nil {
			return err
		}
	}
	if s.message.Rank == std.PROC_NULL {
		return nil
	}
	return object.RaiseOn(s.Comm(), s.part.sendCopy(s.Comm(), &s.message))
}

func (s *bufferedSend) Cancel() error { return nil }

func (s *bufferedSend) Release() error {
	s.part.freeBuffered.Put(s)
	return nil
}

// bufferFor returns the buffer that serves a communicator, or nil.
func (p *Part) bufferFor(c *object.Comm) *bsend.Buffer {
	if c.Session != nil {
		return cmp.Or(c.Attached, c.Session.Attached, p.attached)
	}
	return cmp.Or(c.Attached, p.attached)
}

// checkRoom refuses a message that an attached buffer has no room for.
func (p *Part) checkRoom(b *bsend.Buffer, size int64) error {
	if b == nil {
		return errs.New(std.ERR_BUFFER, "a buffered send needs MPI_Buffer_attach first")
	}
	if !b.Fits(size) && !p.inst.Engine.Test(func() bool { return b.Fits(size) }) {
		return errs.New(std.ERR_BUFFER, "the message has %d bytes, plus MPI_BSEND_OVERHEAD, and the attached buffer has %d of its %d free", size, b.Free(), b.Size)
	}
	return nil
}

// A bufferedCopy is a send that the program has no handle for.
type bufferedCopy struct {
	send
	packed []byte
	charge bsend.Charge
}

// sendCopy sends a message's data at once, or else a copy of it.
func (p *Part) sendCopy(c *object.Comm, message *p2p.Request) error {
	e, b, size := p.inst.Engine, p.bufferFor(c), message.Buffer.Size()
	refusal := p.checkRoom(b, size)
	if refusal != nil {
		if err := p.lenience.AllowUnbuffered(c, size, refusal); err != nil {
			return err
		}
	}
	if e.ProgressIfDue(); !p.inst.Thorough && e.TrySendBuffer(message.Address, message.Buffer, nil) {
		return nil
	}
	packed, err := p.pack(message.Buffer)
	if err != nil {
		return err
	}
	s := p.freeCopies.Take()
	if s.IsNew() {
		s.part = p
		p.requests.Init(&s.Request, s, request.Traits{Transfer: &s.message})
	}
	if s.packed = packed; refusal == nil {
		s.charge = b.Charge(size)
	}
	s.message.Address, s.message.Buffer, s.message.Signature = message.Address, datatype.Bytes(packed), message.Signature
	s.Open(c)
	e.Send(&s.message)
	return s.Abandon()
}

func (s *bufferedCopy) Release() error {
	e := s.part.inst.Engine
	if s.charge.Refund() {
		e.Notify()
	}
	e.Scratch.Put(s.packed)
	s.packed, s.charge, s.message.Watcher = nil, bsend.Charge{}, nil
	s.part.freeCopies.Put(s)
	return nil
}
