package core

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

func (c *Comm) noSuchRank(class int, name string) error {
	if c.Inter {
		return errs.Arg(class, name, "the remote group has ranks 0 to %d", c.Peers()-1)
	}
	return errs.Arg(class, name, "the communicator has ranks 0 to %d", c.Peers()-1)
}

func checkTag(tag int, name string) error {
	if tag < 0 {
		return errs.Arg(std.ERR_TAG, name, "a tag cannot be negative")
	}
	return nil
}

// hasPeer reports whether a send or receive can name a rank.
func (c *Comm) hasPeer(rank int) bool { return uint(rank) < uint(c.Peers()) }

// accepts reports whether a receive has a valid tag and can get a message.
func (c *Comm) accepts(source, tag int) bool {
	return (c.hasPeer(source) || source == std.ANY_SOURCE) && (tag >= 0 || tag == std.ANY_TAG)
}

func (c *Comm) address(rank, tag int) p2p.Address {
	return p2p.Address{Context: c.Context, Rank: int32(rank), Tag: int32(tag)}
}

// destination checks where a send goes.
func (c *Comm) destination(dest, tag int, tagName string) (p2p.Address, error) {
	a := c.address(dest, tag)
	if !c.hasPeer(dest) && dest != std.PROC_NULL {
		return a, c.noSuchRank(std.ERR_RANK, "dest")
	}
	return a, checkTag(tag, tagName)
}

// origin checks what a receive accepts.
func (c *Comm) origin(source, tag int, tagName string) (p2p.Address, error) {
	a := c.address(source, tag)
	if !c.hasPeer(source) && source != std.PROC_NULL && source != std.ANY_SOURCE {
		return a, c.noSuchRank(std.ERR_RANK, "source")
	}
	if tag == std.ANY_TAG {
		return a, nil
	}
	return a, checkTag(tag, tagName)
}

func (p *Process) newTransfer(o operation, c *Comm, a p2p.Address, b datatype.Buffer) *Request {
	r := p.newRequest(o, c)
	r.transfer.Address, r.transfer.Buffer, r.transfer.Synchronous = a, b, false
	return r
}

// incoming checks the data of a receive.
func (p *Process) incoming(data *Data, peer int) (datatype.Buffer, error) {
	if peer == std.PROC_NULL { // the count need not fit what is never touched
		data.Section = nil
	}
	return p.buffer(data)
}

// outgoing checks the data of a send, all of which must be there.
func (p *Process) outgoing(data *Data, dest int) (datatype.Buffer, error) {
	b, err := p.incoming(data, dest)
	if err == nil && dest != std.PROC_NULL {
		err = p.use(data.Addr, b, largeData, data.Names)
	}
	return b, err
}

func (p *Process) newSend(o operation, data *Data, dest, tag int, c *Comm) (*Request, error) {
	b, err := p.outgoing(data, dest)
	if err != nil {
		return nil, err
	}
	to, err := c.destination(dest, tag, "tag")
	if err != nil {
		return nil, err
	}
	return p.newTransfer(o, c, to, b), nil
}

// Send implements MPI_Send and MPI_Rsend.
func (p *Process) Send(data Data, dest, tag int, c *Comm) (*Request, error) {
	return p.newSend(sending, &data, dest, tag, c)
}

// Bsend implements MPI_Bsend.
func (p *Process) Bsend(data Data, dest, tag int, c *Comm) (*Request, error) {
	return p.newSend(buffering, &data, dest, tag, c)
}

// Ssend implements MPI_Ssend.
func (p *Process) Ssend(data Data, dest, tag int, c *Comm) (*Request, error) {
	r, err := p.newSend(sending, &data, dest, tag, c)
	if err == nil {
		r.transfer.Synchronous = true
	}
	return r, err
}

// Recv implements MPI_Recv.
func (p *Process) Recv(data Data, source, tag int, c *Comm) (*Request, error) {
	return p.newReceive(&data, source, tag, c)
}

func (p *Process) newReceive(data *Data, source, tag int, c *Comm) (*Request, error) {
	b, err := p.incoming(data, source)
	if err != nil {
		return nil, err
	}
	from, err := c.origin(source, tag, "tag")
	if err != nil {
		return nil, err
	}
	return p.newTransfer(receiving, c, from, b), nil
}

// Sendrecv implements MPI_Sendrecv.
func (p *Process) Sendrecv(send Data, dest, sendTag int, recv Data, source, recvTag int, c *Comm) (*Request, error) {
	out, outErr := p.outgoing(&send, dest)
	to, toErr := c.destination(dest, sendTag, "sendtag")
	in, inErr := p.incoming(&recv, source)
	from, fromErr := c.origin(source, recvTag, "recvtag")
	if err := firstError(outErr, toErr, inErr, fromErr); err != nil {
		return nil, err
	}
	r := p.newTransfer(exchanging, c, from, in)
	r.second = p.spareSends.Take()
	r.second.Watcher = r
	r.second.Address, r.second.Buffer = to, out
	return r, nil
}

// SendrecvReplace implements MPI_Sendrecv_replace.
func (p *Process) SendrecvReplace(data Data, dest, sendTag, source, recvTag int, c *Comm) (*Request, error) {
	r, err := p.Sendrecv(data, dest, sendTag, data, source, recvTag, c)
	if err != nil || dest == std.PROC_NULL || source == std.PROC_NULL {
		return r, err
	}
	if err := r.stage(&r.second.Buffer); err != nil {
		p.recycle(r)
		return nil, err
	}
	return r, nil
}
