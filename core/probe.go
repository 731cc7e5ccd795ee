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

// matched returns the status of a message that a probe has found. It is nil from MPI_PROC_NULL.
func matched(m *p2p.Message) Status {
	if m == nil {
		return Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}
	}
	source, tag, bytes := m.Envelope()
	return Status{Source: source, Tag: tag, Bytes: bytes}
}

// probe looks for a message. From MPI_PROC_NULL it finds nil.
func (p *Process) probe(source, tag int, c *Comm, wait, claim bool) (m *p2p.Message, found bool, err error) {
	if !c.accepts(source, tag) {
		_, err = c.origin(source, tag, "tag")
		return nil, err == nil, err
	}
	e, from := p.engine, c.address(source, tag)
	e.ProgressIfDue()
	if m = e.Probe(from, claim); m == nil {
		if !wait && e.Idle() {
			return nil, false, nil
		}
		if m = e.ProbeSoon(from, claim, wait); m == nil {
			m = p.search(from, wait, claim)
			return m, m != nil, nil
		}
	}
	if claim { // the message keeps its communicator until MPI_Mrecv
		c.Retain()
	}
	e.Flush(true)
	return m, true, nil
}

// search is the part of probe that may let go of the lock. Another thread may free the communicator meanwhile.
func (p *Process) search(from p2p.Address, wait, claim bool) (m *p2p.Message) {
	from.Context.Retain()
	look := func() bool {
		if m == nil {
			m = p.engine.Probe(from, claim)
		}
		return m != nil
	}
	if wait {
		p.engine.WaitFor(look, func(n *p2p.Needs) { n.Message(from) })
	} else {
		p.engine.Test(look)
	}
	if m == nil || !claim {
		p.engine.Release(from.Context)
	}
	return m
}

func (p *Process) claim(source, tag int, c *Comm, wait bool) (bool, *Message, Status, error) {
	claimed, found, err := p.probe(source, tag, c, wait, true)
	if claimed == nil {
		return found, p.Messages.Get(std.MESSAGE_NO_PROC), matched(nil), err
	}
	m := p.spareMessages.Take()
	m.id, m.comm, m.claimed = p.Messages.Add(m), c, claimed
	return true, m, matched(claimed), nil
}

// endMessage follows the start of a claimed message's receive.
func (p *Process) endMessage(m *Message) {
	p.Messages.Remove(m.id)
	p.engine.Release(m.comm.Context)
	p.spareMessages.Put(m)
}

// Probe implements MPI_Probe.
func (p *Process) Probe(source, tag int, c *Comm) (Status, error) {
	m, _, err := p.probe(source, tag, c, true, false)
	return matched(m), err
}

// Iprobe implements MPI_Iprobe.
func (p *Process) Iprobe(source, tag int, c *Comm) (bool, Status, error) {
	m, found, err := p.probe(source, tag, c, false, false)
	return found, matched(m), err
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
	r.message = m
	return r, nil
}
