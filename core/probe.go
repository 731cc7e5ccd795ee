package core

import (
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A Message has been claimed by a matched probe.
type Message struct {
	id      handle.ID
	comm    *Comm
	claimed *p2p.Message
}

// Handle returns the message's handle.
func (m *Message) Handle() handle.ID { return m.id }

// probe looks for a message. It finds nil, with a status, from MPI_PROC_NULL.
func (p *Process) probe(source, tag int, c *Comm, wait, claim bool) (m *p2p.Message, found bool, _ Status, _ error) {
	from, err := c.origin(source, tag, "tag")
	if err != nil || source == std.PROC_NULL {
		return nil, err == nil, statusOf(&fromNobody), err
	}
	// Another thread may free the communicator meanwhile. A claimed message keeps it until MPI_Mrecv.
	c.Retain()
	defer func() {
		if m == nil || !claim {
			p.engine.Release(c.Context)
		}
	}()
	look := func() bool {
		if m == nil {
			m = p.engine.Probe(from, claim)
		}
		return m != nil
	}
	if wait {
		p.engine.WaitFor(look, func(n *p2p.Needs) { n.Message(from) })
	} else if !look() && !p.engine.Test(look) {
		return nil, false, Status{}, nil
	}
	return m, true, statusOf(new(m.Status())), nil
}

func (p *Process) claim(source, tag int, c *Comm, wait bool) (bool, *Message, Status, error) {
	claimed, found, status, err := p.probe(source, tag, c, wait, true)
	if claimed == nil {
		return found, p.Messages.Get(std.MESSAGE_NO_PROC), status, err
	}
	m := p.spareMessages.take()
	m.id, m.comm, m.claimed = p.Messages.Add(m), c, claimed
	return true, m, status, nil
}

// Probe implements MPI_Probe.
func (p *Process) Probe(source, tag int, c *Comm) (Status, error) {
	_, _, status, err := p.probe(source, tag, c, true, false)
	return status, err
}

// Iprobe implements MPI_Iprobe.
func (p *Process) Iprobe(source, tag int, c *Comm) (bool, Status, error) {
	_, found, status, err := p.probe(source, tag, c, false, false)
	return found, status, err
}

// Mprobe implements MPI_Mprobe.
func (p *Process) Mprobe(source, tag int, c *Comm) (*Message, Status, error) {
	_, m, status, err := p.claim(source, tag, c, true)
	return m, status, err
}

// Improbe implements MPI_Improbe.
func (p *Process) Improbe(source, tag int, c *Comm) (bool, *Message, Status, error) {
	return p.claim(source, tag, c, false)
}

// Mrecv implements MPI_Mrecv.
func (p *Process) Mrecv(data Data, m *Message) (*Request, error) {
	b, err := p.buffer(&data)
	switch {
	case m.claimed == nil && err == nil:
		return p.newTransfer(receiving, p.self, p2p.Address{Rank: std.PROC_NULL}, b), nil
	case err != nil:
		return nil, commError{err, m.comm}
	}
	r := p.newTransfer(receiving, m.comm, p2p.Address{}, b)
	r.message = m.claimed
	p.Messages.Remove(m.id)
	p.engine.Release(m.comm.Context)
	p.spareMessages.put(m)
	return r, nil
}
