package object

import (
	"dunlin/core/handle"
	"dunlin/core/p2p"
)

// A Message has been claimed by a matched probe.
type Message struct {
	id      handle.ID
	Comm    *Comm
	Claimed *p2p.Message
}

// Handle returns the message's handle.
func (m *Message) Handle() handle.ID { return m.id }

// NewMessage gives a handle to a message that has been claimed on c, which the caller has retained.
func (p *Tables) NewMessage(c *Comm, claimed *p2p.Message) *Message {
	m := p.freeMessages.Take()
	m.id, m.Comm, m.Claimed = p.Messages.Add(m), c, claimed
	return m
}

// FreeMessage follows the start of the message's receive, and releases its communicator.
func (p *Tables) FreeMessage(m *Message) {
	p.Messages.Remove(m.id)
	p.inst.Engine.Release(m.Comm.Context)
	p.freeMessages.Put(m)
}
