package pt2pt

import (
	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// Each method here checks its arguments, and returns a request that has not started.

// incoming checks the data of a receive.
func (p *Part) incoming(data *args.Data, peer int) (datatype.Buffer, error) {
	if peer == std.PROC_NULL { // the count need not fit what is never touched
		data.Section = nil
	}
	return p.args.Buffer(data)
}

// outgoing checks the data of a send, all of which must be there.
func (p *Part) outgoing(data *args.Data, dest int) (datatype.Buffer, error) {
	b, err := p.incoming(data, dest)
	if err == nil && dest != std.PROC_NULL {
		err = p.args.CheckMemory(data.Addr, b, args.LargeData, data.Names)
	}
	return b, err
}

func (p *Part) checkSend(data *args.Data, dest, tag int, c *object.Comm) (to p2p.Address, b datatype.Buffer, err error) {
	if b, err = p.outgoing(data, dest); err == nil {
		to, err = destination(c, dest, tag, "tag")
	}
	return to, b, err
}

// Send implements MPI_Send and MPI_Rsend.
func (p *Part) Send(data *args.Data, dest, tag int, c *object.Comm) (*request.Request, error) {
	to, b, err := p.checkSend(data, dest, tag, c)
	if err != nil {
		return nil, err
	}
	return p.newSend(c, to, b, false), nil
}

// Ssend implements MPI_Ssend.
func (p *Part) Ssend(data *args.Data, dest, tag int, c *object.Comm) (*request.Request, error) {
	to, b, err := p.checkSend(data, dest, tag, c)
	if err != nil {
		return nil, err
	}
	return p.newSend(c, to, b, true), nil
}

// Recv implements MPI_Recv.
func (p *Part) Recv(data *args.Data, source, tag int, c *object.Comm) (*request.Request, error) {
	b, err := p.incoming(data, source)
	if err != nil {
		return nil, err
	}
	from, err := origin(c, source, tag, "tag")
	if err != nil {
		return nil, err
	}
	return &p.newReceive(c, from, b).Request, nil
}

// Sendrecv implements MPI_Sendrecv.
func (p *Part) Sendrecv(send args.Data, dest, sendTag int, recv args.Data, source, recvTag int, c *object.Comm) (*request.Request, error) {
	out, outErr := p.outgoing(&send, dest)
	to, toErr := destination(c, dest, sendTag, "sendtag")
	in, inErr := p.incoming(&recv, source)
	from, fromErr := origin(c, source, recvTag, "recvtag")
	if err := errs.First(outErr, toErr, inErr, fromErr); err != nil {
		return nil, err
	}
	return &p.newExchange(c, to, out, from, in).Request, nil
}

// SendrecvReplace implements MPI_Sendrecv_replace.
func (p *Part) SendrecvReplace(data args.Data, dest, sendTag, source, recvTag int, c *object.Comm) (*request.Request, error) {
	r, err := p.Sendrecv(data, dest, sendTag, data, source, recvTag, c)
	if err != nil || dest == std.PROC_NULL || source == std.PROC_NULL {
		return r, err
	}
	x := r.Operation().(*exchange)
	if x.packed, err = p.pack(x.out.Buffer); err != nil {
		return nil, errs.First(err, r.Recycle())
	}
	x.out.Buffer = datatype.Bytes(x.packed)
	return r, nil
}
