package core

import (
	"errors"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A short send that can leave at once, or a receive whose message is here or about to be, needs no Request.
// These forms try that first. Whatever fails or is unusual goes to the operation's own method, which finds any error.

// sendNow reports whether a message has left. With last set, the call has nothing more to do.
func (p *Process) sendNow(data *Data, dest, tag int, c *Comm, last bool) bool {
	e := p.engine
	e.ProgressIfDue()
	b, ok := p.borrow(data)
	switch {
	case !ok || tag < 0:
		return false
	case !c.hasPeer(dest):
		return dest == std.PROC_NULL
	}
	run, contiguous := b.Contiguous()
	switch to := c.address(dest, tag); {
	case !contiguous:
		return e.TrySendBuffer(to, b, nil)
	case last:
		return e.TrySendLast(to, run)
	default:
		return e.TrySend(to, run, nil)
	}
}

// sentRequest returns the one finished request that stands for every send that has left at once.
func (p *Process) sentRequest() *Request {
	if p.sent == nil {
		p.sent = p.newCommonRequest(sending)
	}
	return p.sent
}

// emptyRequest is the same for every receive from MPI_PROC_NULL.
func (p *Process) emptyRequest() *Request {
	if p.empty == nil {
		p.empty = p.newCommonRequest(receiving)
	}
	return p.empty
}

func (p *Process) newCommonRequest(o operation) *Request {
	p.startService()
	r := p.newRequest(o, p.self)
	r.id, r.active, r.common = p.Requests.Add(r), true, true
	if r.transfer.Status = fromNobody; o == sending {
		r.transfer.Status.Source = std.ANY_SOURCE
	}
	p.commonRequests++
	return r
}

// programRequests returns the number of request handles that the program has yet to free.
func (p *Process) programRequests() int { return p.Requests.Len() - p.commonRequests }

// A refusedError is the error of a PerformM whose operation has not begun.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// Refused reports whether a PerformM has failed without results. One that fails later, by truncation say, has them.
func Refused(err error) bool {
	_, refused := errors.AsType[refusedError](err)
	return refused
}

func (p *Process) performChecked(r *Request, err error) (Status, error) {
	if err != nil {
		return Status{}, refusedError{err}
	}
	return p.Perform(r)
}

func (p *Process) beginChecked(r *Request, err error) (*Request, error) {
	if err != nil {
		return nil, err
	}
	return p.Begin(r)
}

// PerformSend implements MPI_Send and MPI_Rsend.
func (p *Process) PerformSend(data *Data, dest, tag int, c *Comm) (Status, error) {
	if p.sendNow(data, dest, tag, c, true) {
		p.engine.Flush(true)
		return Status{}, nil
	}
	return p.performChecked(p.newSend(sending, data, dest, tag, c))
}

// BeginSend implements MPI_Isend and MPI_Irsend.
func (p *Process) BeginSend(data *Data, dest, tag int, c *Comm) (*Request, error) {
	if p.sendNow(data, dest, tag, c, false) {
		return p.sentRequest(), nil
	}
	return p.beginChecked(p.newSend(sending, data, dest, tag, c))
}

// couldBuffer reports whether a buffered send has room. One that leaves at once need not use it.
func (p *Process) couldBuffer(data *Data, c *Comm) bool {
	b, ok := p.borrow(data)
	attached := p.bufferFor(c)
	return ok && attached != nil && attached.fits(b.Size())
}

// PerformBsend implements MPI_Bsend.
func (p *Process) PerformBsend(data *Data, dest, tag int, c *Comm) (Status, error) {
	if p.couldBuffer(data, c) && p.sendNow(data, dest, tag, c, true) {
		p.engine.Flush(true)
		return Status{}, nil
	}
	return p.performChecked(p.newSend(buffering, data, dest, tag, c))
}

// BeginBsend implements MPI_Ibsend.
func (p *Process) BeginBsend(data *Data, dest, tag int, c *Comm) (*Request, error) {
	if p.couldBuffer(data, c) && p.sendNow(data, dest, tag, c, false) {
		return p.sentRequest(), nil
	}
	return p.beginChecked(p.newSend(buffering, data, dest, tag, c))
}

// PerformRecv implements MPI_Recv.
func (p *Process) PerformRecv(data *Data, source, tag int, c *Comm) (Status, error) {
	p.engine.ProgressIfDue()
	return p.receiveTended(data, source, tag, c)
}

// receiveTended keeps the lock until it is done with the datatype and communicator, or has retained them. Once an
// exchange's message has left, another thread may know that it can free them.
func (p *Process) receiveTended(data *Data, source, tag int, c *Comm) (Status, error) {
	e := p.engine
	if b, ok := p.borrow(data); ok && c.accepts(source, tag) {
		if source, tag, bytes, ok := e.TryReceive(c.address(source, tag), b); ok {
			e.Flush(true)
			return Status{Source: source, Tag: tag, Bytes: bytes}, nil
		}
	} else if ok && source == std.PROC_NULL && c.accepts(std.ANY_SOURCE, tag) {
		return Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}, nil
	}
	return p.performChecked(p.newReceive(data, source, tag, c))
}

// BeginRecv implements MPI_Irecv.
func (p *Process) BeginRecv(data *Data, source, tag int, c *Comm) (*Request, error) {
	if !c.accepts(source, tag) || p.thorough || !p.serviced {
		if _, ok := p.borrow(data); ok && source == std.PROC_NULL && c.accepts(std.ANY_SOURCE, tag) {
			return p.emptyRequest(), nil
		}
		return p.beginChecked(p.newReceive(data, source, tag, c))
	}
	b, err := p.buffer(data)
	if err != nil {
		return nil, err
	}
	r := p.newRequest(receiving, c)
	r.transfer.Address, r.transfer.Buffer, r.active = c.address(source, tag), b, true
	p.engine.Receive(&r.transfer)
	r.id = p.Requests.Add(r)
	return r, nil
}

// sendFirst sends an exchange's message now, if it can, and if the receive will not be refused.
func (p *Process) sendFirst(send *Data, dest, sendTag int, recv *Data, source, recvTag int, c *Comm) bool {
	if source == std.PROC_NULL {
		source = std.ANY_SOURCE
	}
	_, ok := p.borrow(recv)
	return ok && c.accepts(source, recvTag) && p.sendNow(send, dest, sendTag, c, false)
}

// PerformSendrecv implements MPI_Sendrecv.
func (p *Process) PerformSendrecv(send *Data, dest, sendTag int, recv *Data, source, recvTag int, c *Comm) (Status, error) {
	if !p.sendFirst(send, dest, sendTag, recv, source, recvTag, c) {
		return p.performChecked(p.Sendrecv(*send, dest, sendTag, *recv, source, recvTag, c))
	}
	p.engine.Flush(source == std.PROC_NULL)
	status, err := p.receiveTended(recv, source, recvTag, c)
	if err != nil && errs.Class(err) == std.ERR_TRUNCATE {
		errs.From(err).Arg = recv.Names[1]
	}
	return status, err
}

// BeginSendrecv implements MPI_Isendrecv.
func (p *Process) BeginSendrecv(send *Data, dest, sendTag int, recv *Data, source, recvTag int, c *Comm) (*Request, error) {
	if p.sendFirst(send, dest, sendTag, recv, source, recvTag, c) {
		return p.BeginRecv(recv, source, recvTag, c)
	}
	return p.beginChecked(p.Sendrecv(*send, dest, sendTag, *recv, source, recvTag, c))
}

// PerformSendrecvReplace implements MPI_Sendrecv_replace.
func (p *Process) PerformSendrecvReplace(data *Data, dest, sendTag, source, recvTag int, c *Comm) (Status, error) {
	if p.sendFirst(data, dest, sendTag, data, source, recvTag, c) {
		p.engine.Flush(source == std.PROC_NULL)
		return p.receiveTended(data, source, recvTag, c)
	}
	return p.performChecked(p.SendrecvReplace(*data, dest, sendTag, source, recvTag, c))
}

// BeginSendrecvReplace implements MPI_Isendrecv_replace.
func (p *Process) BeginSendrecvReplace(data *Data, dest, sendTag, source, recvTag int, c *Comm) (*Request, error) {
	if p.sendFirst(data, dest, sendTag, data, source, recvTag, c) {
		return p.BeginRecv(data, source, recvTag, c)
	}
	return p.beginChecked(p.SendrecvReplace(*data, dest, sendTag, source, recvTag, c))
}

// PerformMrecv implements MPI_Mrecv.
func (p *Process) PerformMrecv(data *Data, m *Message) (Status, error) {
	if b, ok := p.borrow(data); ok && m.claimed != nil {
		if status := matched(m.claimed); p.engine.TakeMessage(m.claimed, b) {
			p.endMessage(m)
			p.engine.Flush(true)
			return status, nil
		}
	}
	return p.performChecked(p.Mrecv(*data, m))
}
