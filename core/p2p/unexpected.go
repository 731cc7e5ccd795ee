package p2p

import (
	"dunlin/core/datatype"
	"dunlin/core/match"
	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/freelist"
)

// unexpected is the state of the messages that have no receive yet. They are in their contexts' queues.
type unexpected struct {
	unanswered     map[sendID]*Message // those whose senders wait for a CTS or Ack
	heldCollective int
	freeMessages   freelist.List[Message]
	freeFetches    freelist.List[fetch]
}

// A Message has arrived, at least in part, and has no receive yet.
type Message struct {
	arrival
	entry   match.Entry[*Message]
	data    []byte // room for an eager message
	arrived int
	small   [32]byte // which saves a block of scratch

	offer fifo.Node[*Message] // in the list of offersLike
	fetch *fetch              // while its data is being fetched
}

// Status describes the message.
func (m *Message) Status() Status { return Status{Source: m.source, Tag: m.tag, Bytes: m.size} }

// Envelope is Status in a form that stays in registers.
func (m *Message) Envelope() (source, tag int32, bytes int64) { return m.source, m.tag, m.size }

// Probe returns the message that a receive would take now, or nil. With claim set, nothing else
// can match the message, and the caller passes it to ReceiveMessage.
func (e *Engine) Probe(a Address, claim bool) *Message {
	q := a.Context.queuesOf(a.Channel)
	entry := q.FindMessage(a.Rank, a.Tag)
	if entry == nil {
		return nil
	}
	if claim {
		e.unhold(q, entry)
	}
	return entry.Owner
}

// ReceiveMessage starts to receive a claimed message.
func (e *Engine) ReceiveMessage(r *Request, m *Message) {
	if m.fetch != nil {
		m.fetch.receive, r.state = r, moving
		return
	}
	if m.whole() && r.Sink == nil && m.size <= r.Buffer.Size() {
		r.Buffer.Unpack(m.data)
		r.Status, r.seen, r.sender = m.Status(), m.signature, m.from.id
		e.discard(m)
		e.complete(r)
		return
	}
	e.deliver(r, &m.arrival, m.data[:m.arrived])
	e.recycle(m)
}

// TakeMessage receives a claimed message without a Request, if all of it is here and fits.
func (e *Engine) TakeMessage(m *Message, b datatype.Buffer) bool {
	if !m.whole() || m.size > b.Size() {
		return false
	}
	b.Unpack(m.data)
	e.discard(m)
	return true
}

// whole reports whether all the data is here, and the sender needs no answer.
func (m *Message) whole() bool {
	return m.eager && m.id == 0 && m.fetch == nil && m.arrived == len(m.data)
}

// hold keeps a message, whose arrival is filled in, for a later receive.
func (e *Engine) hold(context uint32, q *queues, m *Message, data []byte) {
	a := &m.arrival
	m.data, m.arrived, m.streamed = nil, len(data), false
	if a.eager && a.size > 0 {
		e.makeRoom(m)
		if copyShort(m.data, data); m.arrived < len(m.data) {
			a.from.partial = m
		}
	}
	m.entry.Source, m.entry.Tag, m.entry.Owner = a.source, e.matchingTag(a), m
	q.Hold(&m.entry)
	e.notifyArrival(q, m.entry.Source, m.entry.Tag)
	if a.from.held++; a.collective() {
		e.heldCollective++
	}
	if a.id != 0 {
		e.unanswered[sendID{a.from.id, a.id}] = m
	}
	if a.offered {
		e.offers++
		e.offersLike(m).Push(&m.offer, m)
		e.fetchOffers(a.from)
	}
	if c := e.contexts.get(slotOf(context)); c.Listener != nil && c.ID == context {
		c.Listener.Arrived(a.source, a.tag)
	} else if a.collective() && e.Observer.Unmatched != nil {
		e.Observer.Unmatched(c, a.info())
	}
}

// makeRoom gives a message memory for its data.
func (e *Engine) makeRoom(m *Message) {
	if m.size <= int64(len(m.small)) {
		m.data = m.small[:m.size]
	} else {
		m.data = e.Scratch.Get(int(m.size))
	}
	m.from.heldCost += cost(m.size)
	e.heldCost += cost(m.size)
}

// unhold takes a message out of its queue.
func (e *Engine) unhold(q *queues, entry *match.Entry[*Message]) *Message {
	q.Release(entry)
	m := entry.Owner
	if m.from.held--; m.collective() {
		e.heldCollective--
	}
	if m.id != 0 {
		e.answering(m)
	}
	return m
}

// A sendID names a held message whose sender waits for an answer.
type sendID struct {
	from fabric.Peer
	id   uint32
}

// answering notes that a message can no longer be fetched or withdrawn.
func (e *Engine) answering(m *Message) {
	delete(e.unanswered, sendID{m.from.id, m.id})
	if m.offered {
		e.offers, e.stalling = e.offers-1, false
		e.offersLike(m).Remove(&m.offer)
	}
}

// freeCreditOf follows a message that is received or dropped.
func (e *Engine) freeCreditOf(a *arrival) {
	if a.eager && !a.offered {
		e.freeCredit(a.from, a.size)
	}
}

// discard ends a message that is out of its queue.
func (e *Engine) discard(m *Message) {
	if m.fetch != nil {
		m.fetch.unwanted = true
		return
	}
	e.freeCreditOf(&m.arrival)
	e.recycle(m)
}

func (e *Engine) recycle(m *Message) {
	if m.from.partial == m {
		m.from.partial = nil
	}
	if m.data != nil {
		if len(m.data) > len(m.small) {
			e.Scratch.Put(m.data)
		}
		m.from.heldCost -= cost(m.size)
		e.heldCost -= cost(m.size)
	}
	e.freeMessages.Put(m)
	if e.offers > 0 {
		e.fetchOffers(m.from)
		e.fetchForWaiting()
	}
}
