package pt2pt

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// This file has the request.Operations of sends and receives.

// A transfer is what a send and a receive have in common: one message.
type transfer struct {
	request.Base
	part    *Part
	message p2p.Request
}

func (t *transfer) Done() bool { return t.message.Done() }

func (t *transfer) Needs(n *p2p.Needs) { n.Transfer(&t.message) }

type send struct{ transfer }

func (p *Part) newSend(c *object.Comm, to p2p.Address, b datatype.Buffer, synchronous bool) *request.Request {
	s := p.freeSends.Take()
	if s.IsNew() {
		s.part = p
		p.requests.Init(&s.Request, s, request.Traits{Transfer: &s.message})
	}
	s.message.Address, s.message.Buffer, s.message.Synchronous = to, b, synchronous
	return s.Open(c)
}

func (s *send) Start(check.Form) error {
	if s.part.inst.Thorough {
		if err := s.watch(); err != nil {
			return err
		}
	}
	s.part.startSend(&s.message)
	return nil
}

func (p *Part) startSend(message *p2p.Request) {
	p.inst.Engine.ProgressIfDue()
	if message.Status.Cancelled = false; message.Rank != std.PROC_NULL {
		p.inst.Engine.Send(message)
	}
}

// watch begins DUNLIN_CHECK's checks.
func (s *send) watch() error {
	s.message.Signature = s.part.inst.Checks.MessageSignature(s.message.Buffer, s.Site())
	return s.WatchBuffers(memoryOf(&s.message), nil, false)
}

// memoryOf returns the memory that a send reads or a receive writes.
func memoryOf(message *p2p.Request) []datatype.Buffer {
	if message.Rank == std.PROC_NULL {
		return nil
	}
	return []datatype.Buffer{message.Buffer}
}

func (s *send) Outcome() (request.Status, error) {
	status := request.NoStatus()
	status.Cancelled = s.message.Status.Cancelled
	return status, nil
}

func (s *send) Cancel() error {
	s.part.inst.Engine.CancelSend(&s.message)
	return nil
}

func (s *send) Release() error {
	s.message.Watcher = nil
	s.part.freeSends.Put(s)
	return nil
}

type receive struct {
	transfer
	claimed *object.Message // by a matched probe; nil once the receive has started
}

func (p *Part) newReceive(c *object.Comm, from p2p.Address, b datatype.Buffer) *receive {
	r := p.freeReceives.Take()
	if r.IsNew() {
		r.part = p
		p.requests.Init(&r.Request, r, request.Traits{Transfer: &r.message, Receives: true})
	}
	r.message.Address, r.message.Buffer = from, b
	r.Open(c)
	return r
}

func (r *receive) Start(check.Form) error {
	p, claimed := r.part, r.claimed
	if p.inst.Thorough {
		if err := r.WatchBuffers(nil, memoryOf(&r.message), false); err != nil {
			r.claimed = nil // the program keeps its handle, and may try again
			return err
		}
	}
	if claimed == nil {
		p.startReceive(&r.message)
		return nil
	}
	r.claimed = nil
	p.inst.Engine.ReceiveMessage(&r.message, claimed.Claimed)
	p.objects.FreeMessage(claimed)
	return nil
}

var fromNobody = p2p.Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}

func (p *Part) startReceive(message *p2p.Request) {
	if message.Rank == std.PROC_NULL {
		message.Status = fromNobody
	} else {
		p.inst.Engine.Receive(message)
	}
}

func (r *receive) Outcome() (request.Status, error) { return r.received("count") }

// received is the outcome of a receive. If that was too small, a blocking call's error blames countName.
func (t *transfer) received(countName string) (request.Status, error) {
	var err error
	s := &t.message.Status
	if s.Dropped > 0 {
		err = errs.New(std.ERR_TRUNCATE, "the message from rank %d with tag %d has %d bytes, and the receive has room for %d",
			s.Source, s.Tag, s.Bytes+s.Dropped, s.Bytes)
	}
	if t.Watched() {
		err = errs.First(err, t.CheckBuffers(), t.part.inst.Checks.MessageReceived(t.Comm().ID, &t.message, t.Site()))
	}
	if err != nil && errs.Class(err) == std.ERR_TRUNCATE && !t.HasHandle() {
		errs.From(err).Arg = countName
	}
	return request.StatusOf(s), err
}

func (r *receive) Cancel() error {
	r.part.inst.Engine.CancelReceive(&r.message)
	return nil
}

func (r *receive) Release() error {
	r.message.Watcher = nil
	r.part.freeReceives.Put(r)
	return nil
}

// An exchange is a receive and a send together.
type exchange struct {
	transfer // the receive
	out      p2p.Request
	packed   []byte // a copy of the data to send, if the receive replaces that
}

func (p *Part) newExchange(c *object.Comm, to p2p.Address, out datatype.Buffer, from p2p.Address, in datatype.Buffer) *exchange {
	x := p.freeExchanges.Take()
	if x.IsNew() {
		x.part, x.message.Watcher, x.out.Watcher = p, &x.Request, &x.Request
		p.requests.Init(&x.Request, x, request.Traits{Notifies: true})
	}
	x.message.Address, x.message.Buffer, x.out.Address, x.out.Buffer = from, in, to, out
	x.Open(c)
	return x
}

func (x *exchange) Start(check.Form) error {
	if x.part.inst.Thorough {
		if err := x.watch(); err != nil {
			return err
		}
	}
	x.part.startReceive(&x.message)
	x.part.startSend(&x.out)
	return nil
}

func (x *exchange) watch() error {
	sent, reads := x.out.Buffer, memoryOf(&x.out)
	if x.packed != nil {
		sent, reads = x.message.Buffer, nil
	}
	x.out.Signature = x.part.inst.Checks.MessageSignature(sent, x.Site())
	return x.WatchBuffers(reads, memoryOf(&x.message), false)
}

func (x *exchange) Done() bool { return x.message.Done() && x.out.Done() }

func (x *exchange) Spin() bool {
	e := x.part.inst.Engine
	return e.Finish(&x.message) && e.Finish(&x.out)
}

func (x *exchange) Needs(n *p2p.Needs) {
	n.Transfer(&x.message)
	n.Transfer(&x.out)
}

func (x *exchange) Outcome() (request.Status, error) {
	if x.packed != nil {
		return x.received("count")
	}
	return x.received("recvcount")
}

func (x *exchange) Cancel() error {
	x.part.inst.Engine.CancelReceive(&x.message)
	x.part.inst.Engine.CancelSend(&x.out)
	return nil
}

func (x *exchange) Release() error {
	if x.packed != nil {
		x.part.inst.Engine.Scratch.Put(x.packed)
		x.packed = nil
	}
	x.part.freeExchanges.Put(x)
	return nil
}

// pack returns a copy of b's data, which must go back to the engine's Scratch.
func (p *Part) pack(b datatype.Buffer) ([]byte, error) {
	packed, err := p.inst.Engine.Scratch.TryGet(int(b.Size()))
	if err == nil {
		datatype.Copy(datatype.Bytes(packed), b)
	}
	return packed, errs.OutOfMemory(err)
}
