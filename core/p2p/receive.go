package p2p

import (
	"dunlin/core/match"
	"dunlin/core/mem"
	"dunlin/fabric"
	"dunlin/fabric/fifo"
)

// A Message has arrived, at least in part, and has no receive yet.
type Message struct {
	arrival
	entry   match.Entry[*Message]
	data    []byte // room for an eager message
	arrived int

	offer fifo.Place[*Message] // in the list of offersLike
	fetch *fetch               // while its data is being fetched
}

// An arrival is what a message's first frame says about it.
type arrival struct {
	from        *peer
	source, tag int32
	size        int64
	stamp       Stamp
	id          uint32 // set if the sender waits for an answer
	eager       bool   // its data comes unasked
	offered     bool   // it took no credit, even if it has become eager by a fetch
	ticket      uint64 // set if its data can come without frames
	streamed    bool   // its first data may be in no cache
}

// offerID returns 0 unless the sender waits only because the message is not buffered.
func (a *arrival) offerID() uint32 {
	if a.offered {
		return a.id
	}
	return 0
}

// Status describes the message.
func (m *Message) Status() Status { return Status{Source: m.source, Tag: m.tag, Bytes: m.size} }

// Receive starts a receive. It may finish at once.
func (e *Engine) Receive(r *Request) {
	q := r.Context.queuesOf(r.Channel)
	if entry := q.FindMessage(r.Rank, r.Tag); entry != nil {
		e.ReceiveMessage(r, e.unhold(q, entry))
		return
	}
	r.state = posted
	r.posting.Source, r.posting.Tag, r.posting.Owner = r.Rank, r.Tag, r
	q.Post(&r.posting)
	e.countPosted(1)
}

// countPosted keeps the lane from running collectives while a receive may be waiting for the network,
// which only Go polls.
func (e *Engine) countPosted(change int) {
	if e.shared.Posted += uint32(change); e.direct != nil {
		e.shared.Busy += uint32(change)
	}
}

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
	e.deliver(r, &m.arrival, m.data[:m.arrived])
	e.recycle(m)
}

// onMessage handles a message's first frame, and reports whether a receive took it.
func (e *Engine) onMessage(context uint32, a *arrival, data []byte) bool {
	if a.from.Bulky = 0; a.size > int64(e.shared.MaxBytes) {
		a.from.Bulky = 1
	}
	if a.offered && a.size <= EagerLimit {
		e.raiseShare(a.from)
	}
	q := e.queuesFor(context)
	if q == nil {
		e.dropped(context, a)
		e.settle(a)
		e.excuse(a.from, a.offerID())
		return false
	}
	if entry := q.FindReceive(a.source, e.matchingTag(a)); entry != nil {
		q.Unpost(entry)
		e.countPosted(-1)
		e.deliver(entry.Owner, a, data)
		return true
	}
	e.hold(q, a, data)
	if c := e.contexts.get(slotOf(context)); c.Listener != nil && c.ID == context {
		c.Listener.Arrived(a.source, a.tag)
	} else if c.Auditor != nil && a.collective() {
		c.Auditor.Unmatched(a.sighting())
	}
	return false
}

// deliver begins to fill a receive that has matched, with the data that is here so far.
func (e *Engine) deliver(r *Request, a *arrival, data []byte) {
	fits := min(a.size, r.Buffer.Size())
	r.Status = Status{Source: a.source, Tag: a.tag, Bytes: fits, Dropped: a.size - fits}
	r.state, r.seen, r.sender = moving, a.stamp, a.from.id
	r.cursor.Reset(r.Buffer)
	p := a.from
	grant := grantOf(a.id)
	if a.eager {
		r.left = a.size
		if !r.fill(data, a.streamed) {
			p.filling = r
		}
		e.settle(a)
	} else if r.left = fits; fits > 0 && !e.pull(r, a) {
		grant.size = fits
		if grant.ticket = e.receiveDirect(r, a); grant.ticket == 0 {
			p.expected.push(r)
		}
		e.shared.Busy++
	}
	switch {
	case a.id != 0 && r.left == 0:
		// Not before the grant is out: this rank may then leave MPI, and the sender would wait for good.
		e.controlThen(p, grant, r)
	case a.id != 0:
		e.control(p, grant)
	case r.left == 0:
		e.complete(r)
	}
}

func grantOf(id uint32) header { return header{Envelope: Envelope{Kind: kindGrant}, id: id} }

// fill takes the next part of the message, and reports whether it was the last.
func (r *Request) fill(data []byte, streamed bool) bool {
	r.unpack(data, streamed)
	r.left -= int64(len(data))
	return r.left == 0
}

// onMore handles more of an eager message, and reports whether that finished a receive.
func (e *Engine) onMore(p *peer, data []byte, streamed bool) bool {
	if r := p.filling; r != nil && r.fill(data, streamed) {
		p.filling = nil
		e.complete(r)
		return true
	}
	if m := p.partial; m != nil {
		if m.arrived += mem.Copy(m.data[m.arrived:], data); m.arrived == len(m.data) {
			p.partial = nil
		}
	}
	return false
}

// onBulk handles granted data, and reports whether that finished a receive.
func (e *Engine) onBulk(p *peer, data []byte, streamed bool) bool {
	last := p.expected.first.fill(data, streamed)
	if last {
		e.shared.Busy--
		e.complete(p.expected.pop())
	}
	return last
}

func (e *Engine) hold(q *queues, a *arrival, data []byte) {
	var m *Message
	if last := len(e.spare) - 1; last >= 0 {
		m, e.spare = e.spare[last], e.spare[:last]
	} else {
		m = new(Message)
	}
	m.arrival, m.data, m.arrived = *a, nil, 0
	m.streamed = false
	if a.eager && a.size > 0 {
		e.makeRoom(m)
		if m.arrived = mem.Copy(m.data, data); m.arrived < len(m.data) {
			a.from.partial = m
		}
	}
	m.entry.Source, m.entry.Tag, m.entry.Owner = a.source, e.matchingTag(a), m
	q.Hold(&m.entry)
	if a.from.Held++; a.collective() {
		e.heldCollective++
	}
	if a.id != 0 {
		e.shared.Announced++
		e.announced[announcement{a.from.id, a.id}] = m
	}
	if a.offered {
		e.offers++
		e.offersLike(m).Push(&m.offer, m)
		e.fetchOffers(a.from)
	}
}

func (e *Engine) makeRoom(m *Message) {
	m.data = e.Scratch.Get(int(m.size))
	m.from.heldCost += cost(m.size)
	e.heldCost += cost(m.size)
}

func (e *Engine) unhold(q *queues, entry *match.Entry[*Message]) *Message {
	q.Release(entry)
	m := entry.Owner
	if m.from.Held--; m.collective() {
		e.heldCollective--
	}
	e.answering(m)
	return m
}

// An announcement names a held message whose sender waits for an answer.
type announcement struct {
	from fabric.Peer
	id   uint32
}

// answering notes that a message can no longer be fetched or withdrawn.
func (e *Engine) answering(m *Message) {
	if m.id == 0 {
		return
	}
	e.shared.Announced--
	delete(e.announced, announcement{m.from.id, m.id})
	if m.offered {
		e.offers, e.stalling = e.offers-1, false
		e.offersLike(m).Remove(&m.offer)
	}
}

// settle returns the credit of a message that is received or dropped.
func (e *Engine) settle(a *arrival) {
	if a.eager && !a.offered {
		e.repay(a.from, a.size)
	}
}

func (e *Engine) discard(m *Message) {
	if m.fetch != nil {
		m.fetch.unwanted = true
		return
	}
	e.settle(&m.arrival)
	e.recycle(m)
}

func (e *Engine) recycle(m *Message) {
	if m.from.partial == m {
		m.from.partial = nil
	}
	if m.data != nil {
		e.Scratch.Put(m.data)
		m.from.heldCost -= cost(m.size)
		e.heldCost -= cost(m.size)
	}
	e.spare = append(e.spare, m)
	e.fetchOffers(m.from)
	e.fetchForWaiting()
}
