package pt2pt

import (
	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
)

// A short send that can leave at once, or a receive whose message is here or about to be, needs no request.
// These forms try that first. Whatever fails or is unusual goes to the operation's own method, which finds any error.

// sendNow reports whether a message has left. With last set, the call has nothing more to do.
func (p *Part) sendNow(data *args.Data, dest, tag int, c *object.Comm, last bool) bool {
	e := p.inst.Engine
	e.ProgressIfDue()
	b, ok := p.args.Borrow(data)
	switch {
	case !ok || tag < 0:
		return false
	case !hasPeer(c, dest):
		return dest == std.PROC_NULL
	}
	run, contiguous := b.Contiguous()
	switch to := address(c, dest, tag); {
	case !contiguous:
		return e.TrySendBuffer(to, b, nil)
	case last:
		return e.TrySendLast(to, run)
	default:
		return e.TrySend(to, run, nil)
	}
}

// perform and begin take the results of a method in general.go.
func (p *Part) perform(r *request.Request, err error) (request.Status, error) {
	if err != nil {
		return request.Status{}, request.Refusal(err)
	}
	return p.requests.Perform(r)
}

func (p *Part) begin(r *request.Request, err error) (*request.Request, error) {
	if err != nil {
		return nil, err
	}
	return p.requests.Begin(r)
}

// PerformSend implements MPI_Send and MPI_Rsend.
func (p *Part) PerformSend(data *args.Data, dest, tag int, c *object.Comm) (request.Status, error) {
	if p.sendNow(data, dest, tag, c, true) {
		p.inst.Engine.Flush(true)
		return request.Status{}, nil
	}
	return p.perform(p.Send(data, dest, tag, c))
}

// BeginSend implements MPI_Isend and MPI_Irsend.
func (p *Part) BeginSend(data *args.Data, dest, tag int, c *object.Comm) (*request.Request, error) {
	if p.sendNow(data, dest, tag, c, false) {
		return p.requests.Sent(), nil
	}
	return p.begin(p.Send(data, dest, tag, c))
}

// couldBuffer reports whether a buffered send has room. One that leaves at once need not use it.
func (p *Part) couldBuffer(data *args.Data, c *object.Comm) bool {
	b, ok := p.args.Borrow(data)
	attached := p.bufferFor(c)
	return ok && attached != nil && attached.Fits(b.Size())
}

// PerformBsend implements MPI_Bsend.
func (p *Part) PerformBsend(data *args.Data, dest, tag int, c *object.Comm) (request.Status, error) {
	if p.couldBuffer(data, c) && p.sendNow(data, dest, tag, c, true) {
		p.inst.Engine.Flush(true)
		return request.Status{}, nil
	}
	return p.perform(p.Bsend(data, dest, tag, c))
}

// BeginBsend implements MPI_Ibsend.
func (p *Part) BeginBsend(data *args.Data, dest, tag int, c *object.Comm) (*request.Request, error) {
	if p.couldBuffer(data, c) && p.sendNow(data, dest, tag, c, false) {
		return p.requests.Sent(), nil
	}
	return p.begin(p.Bsend(data, dest, tag, c))
}

// PerformRecv implements MPI_Recv.
func (p *Part) PerformRecv(data *args.Data, source, tag int, c *object.Comm) (request.Status, error) {
	p.inst.Engine.ProgressIfDue()
	return p.receiveNow(data, source, tag, c)
}

// receiveNow keeps the lock until it is done with the datatype and communicator, or has retained them. Once an
// exchange's message has left, another thread may know that it can free them.
func (p *Part) receiveNow(data *args.Data, source, tag int, c *object.Comm) (request.Status, error) {
	e := p.inst.Engine
	if b, ok := p.args.Borrow(data); ok && accepts(c, source, tag) {
		if source, tag, bytes, ok := e.TryReceive(address(c, source, tag), b); ok {
			e.Flush(true)
			return request.Status{Source: source, Tag: tag, Bytes: bytes}, nil
		}
	} else if ok && source == std.PROC_NULL && accepts(c, std.ANY_SOURCE, tag) {
		return request.Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}, nil
	}
	return p.perform(p.Recv(data, source, tag, c))
}

// BeginRecv implements MPI_Irecv.
func (p *Part) BeginRecv(data *args.Data, source, tag int, c *object.Comm) (*request.Request, error) {
	if !accepts(c, source, tag) || p.inst.Thorough || !p.inst.HasProgressThread() {
		if _, ok := p.args.Borrow(data); ok && source == std.PROC_NULL && accepts(c, std.ANY_SOURCE, tag) {
			return p.requests.Empty(), nil
		}
		return p.begin(p.Recv(data, source, tag, c))
	}
	b, err := p.args.Buffer(data)
	if err != nil {
		return nil, err
	}
	r := p.newReceive(c, address(c, source, tag), b)
	p.inst.Engine.Receive(&r.message)
	return p.requests.Begun(&r.Request), nil
}

// sendFirst sends an exchange's message now, if it can, and if the receive will not be refused.
func (p *Part) sendFirst(send *args.Data, dest, sendTag int, recv *args.Data, source, recvTag int, c *object.Comm) bool {
	if source == std.PROC_NULL {
		source = std.ANY_SOURCE
	}
	_, ok := p.args.Borrow(recv)
	return ok && accepts(c, source, recvTag) && p.sendNow(send, dest, sendTag, c, false)
}

// PerformSendrecv implements MPI_Sendrecv.
func (p *Part) PerformSendrecv(send *args.Data, dest, sendTag int, recv *args.Data, source, recvTag int, c *object.Comm) (request.Status, error) {
	if !p.sendFirst(send, dest, sendTag, recv, source, recvTag, c) {
		return p.perform(p.Sendrecv(*send, dest, sendTag, *recv, source, recvTag, c))
	}
	p.inst.Engine.Flush(source == std.PROC_NULL)
	status, err := p.receiveNow(recv, source, recvTag, c)
	if err != nil && errs.Class(err) == std.ERR_TRUNCATE {
		errs.From(err).Arg = recv.Names[1]
	}
	return status, err
}

// BeginSendrecv implements MPI_Isendrecv.
func (p *Part) BeginSendrecv(send *args.Data, dest, sendTag int, recv *args.Data, source, recvTag int, c *object.Comm) (*request.Request, error) {
	if p.sendFirst(send, dest, sendTag, recv, source, recvTag, c) {
		return p.BeginRecv(recv, source, recvTag, c)
	}
	return p.begin(p.Sendrecv(*send, dest, sendTag, *recv, source, recvTag, c))
}

// PerformSendrecvReplace implements MPI_Sendrecv_replace.
func (p *Part) PerformSendrecvReplace(data *args.Data, dest, sendTag, source, recvTag int, c *object.Comm) (request.Status, error) {
	if p.sendFirst(data, dest, sendTag, data, source, recvTag, c) {
		p.inst.Engine.Flush(source == std.PROC_NULL)
		return p.receiveNow(data, source, recvTag, c)
	}
	return p.perform(p.SendrecvReplace(*data, dest, sendTag, source, recvTag, c))
}

// BeginSendrecvReplace implements MPI_Isendrecv_replace.
func (p *Part) BeginSendrecvReplace(data *args.Data, dest, sendTag, source, recvTag int, c *object.Comm) (*request.Request, error) {
	if p.sendFirst(data, dest, sendTag, data, source, recvTag, c) {
		return p.BeginRecv(data, source, recvTag, c)
	}
	return p.begin(p.SendrecvReplace(*data, dest, sendTag, source, recvTag, c))
}

// PerformMrecv implements MPI_Mrecv.
func (p *Part) PerformMrecv(data *args.Data, m *object.Message) (request.Status, error) {
	if b, ok := p.args.Borrow(data); ok && m.Claimed != nil {
		if status := matched(m.Claimed); p.inst.Engine.TakeMessage(m.Claimed, b) {
			p.objects.FreeMessage(m)
			p.inst.Engine.Flush(true)
			return status, nil
		}
	}
	return p.perform(p.Mrecv(*data, m))
}
