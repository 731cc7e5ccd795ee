package pt2pt

import (
	"dunlin/core/args"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// matched returns the status of a message that a probe has found. It is nil from MPI_PROC_NULL.
func matched(m *p2p.Message) request.Status {
	if m == nil {
		return request.Status{Source: std.PROC_NULL, Tag: std.ANY_TAG}
	}
	source, tag, bytes := m.Envelope()
	return request.Status{Source: source, Tag: tag, Bytes: bytes}
}

// probe looks for a message. From MPI_PROC_NULL it finds nil.
func (p *Part) probe(source, tag int, c *object.Comm, wait, claim bool) (m *p2p.Message, found bool, err error) {
	if !accepts(c, source, tag) {
		_, err = origin(c, source, tag, "tag")
		return nil, err == nil, err
	}
	e, from := p.inst.Engine, address(c, source, tag)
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
func (p *Part) search(from p2p.Address, wait, claim bool) (m *p2p.Message) {
	from.Context.Retain()
	look := func() bool {
		if m == nil {
			m = p.inst.Engine.Probe(from, claim)
		}
		return m != nil
	}
	if wait {
		p.inst.Engine.WaitFor(look, func(n *p2p.Needs) { n.Message(from) })
	} else {
		p.inst.Engine.Test(look)
	}
	if m == nil || !claim {
		p.inst.Engine.Release(from.Context)
	}
	return m
}

func (p *Part) claim(source, tag int, c *object.Comm, wait bool) (bool, *object.Message, request.Status, error) {
	claimed, found, err := p.probe(source, tag, c, wait, true)
	if claimed == nil {
		return found, p.objects.Messages.Get(std.MESSAGE_NO_PROC), matched(nil), err
	}
	return true, p.objects.NewMessage(c, claimed), matched(claimed), nil
}

// Probe implements MPI_Probe.
func (p *Part) Probe(source, tag int, c *object.Comm) (request.Status, error) {
	m, _, err := p.probe(source, tag, c, true, false)
	return matched(m), err
}

// Iprobe implements MPI_Iprobe.
func (p *Part) Iprobe(source, tag int, c *object.Comm) (bool, request.Status, error) {
	m, found, err := p.probe(source, tag, c, false, false)
	return found, matched(m), err
}

// Mprobe implements MPI_Mprobe.
func (p *Part) Mprobe(source, tag int, c *object.Comm) (*object.Message, request.Status, error) {
	_, m, status, err := p.claim(source, tag, c, true)
	return m, status, err
}

// Improbe implements MPI_Improbe.
func (p *Part) Improbe(source, tag int, c *object.Comm) (bool, *object.Message, request.Status, error) {
	return p.claim(source, tag, c, false)
}

// Mrecv implements MPI_Mrecv.
func (p *Part) Mrecv(data args.Data, m *object.Message) (*request.Request, error) {
	b, err := p.args.Buffer(&data)
	switch {
	case m.Claimed == nil && err == nil:
		return &p.newReceive(p.objects.Self, p2p.Address{Rank: std.PROC_NULL}, b).Request, nil
	case err != nil:
		return nil, object.RaiseOn(m.Comm, err)
	}
	r := p.newReceive(m.Comm, p2p.Address{}, b)
	r.claimed = m
	return &r.Request, nil
}
