package p2p

import (
	"dunlin/core/datatype"
	"dunlin/core/match"
	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
)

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

// An arrival is what a message's first frame says about it.
type arrival struct {
	from        *peer
	source, tag int32
	size        int64
	signature   wire.Signature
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

func (a *arrival) collective() bool { return a.signature.Call > wire.MessageCall }

// matchingTag returns the tag of the receives that can take a message.
func (e *Engine) matchingTag(a *arrival) int32 {
	if e.Observer.MatchTag == nil {
		return a.tag
	}
	return e.Observer.MatchTag(a.signature, a.tag)
}

// Status describes the message.
func (m *Message) Status() Status { return Status{Source: m.source, Tag: m.tag, Bytes: m.size} }

// Envelope is Status in a form that stays in registers.
func (m *Message) Envelope() (source, tag int32, bytes int64) { return m.source, m.tag, m.size }

// Receive starts a receive. It may finish at once.
func (e *Engine) Receive(r *Request) {
	q := r.Context.queuesOf(r.Channel)
	if q.HoldsAny() {
		if entry := q.FindMessage(r.Rank, r.Tag); entry != nil {
			e.ReceiveMessage(r, e.unhold(q, entry))
			return
		}
	}
	r.state = posted
	r.posting.Source, r.posting.Tag, r.posting.Owner = r.Rank, r.Tag, r
	q.Post(&r.posting)
	e.countPosted(1)
}

// countPosted has calls poll while a receive may be waiting for the network, which a look at a ring does not cover.
func (e *Engine) countPosted(change int) {
	if e.posted += change; e.direct != nil {
		e.busy += change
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

// onShort handles a message in one frame, and reports whether a receive took it.
func (e *Engine) onShort(p *peer, frame []byte) bool {
	first := wire.EnvelopeOf(frame)
	data, signature, id := openShort(frame)
	if q := e.queuesFor(first.Context); q != nil && (e.Observer.MatchTag == nil || Channel(first.Context)%channels == PointToPoint) {
		entry := q.FirstReceive()
		if entry != nil && !entry.Accepts(first.Source, first.Tag) {
			entry = q.FindReceive(first.Source, first.Tag)
		}
		if entry == nil {
			if c := e.contexts.get(slotOf(first.Context)); c.Taker != nil && c.ID == first.Context && id == 0 && c.Taker.Take(first.Source, first.Tag, data) {
				e.repay(p, int64(len(data)))
				return true
			}
			m := e.spareMessages.Take()
			m.describe(p, first, signature, id, len(data))
			e.hold(first.Context, q, m, data)
			return false
		}
		if r := entry.Owner; r.Sink == nil && int64(len(data)) <= r.Buffer.Size() {
			unpackShort(r.Buffer, data)
			r.Status.Source, r.Status.Tag, r.Status.Bytes, r.Status.Dropped, r.Status.Cancelled = first.Source, first.Tag, int64(len(data)), 0, false
			r.state, r.seen, r.sender = moving, *signature, p.id
			q.Unpost(entry)
			if e.countPosted(-1); id != 0 {
				e.grant(p, id, r)
			} else {
				e.complete(r)
			}
			e.repay(p, int64(len(data)))
			return true
		}
	}
	var a arrival
	a.describe(p, first, signature, id, len(data))
	return e.onMessage(first.Context, &a, data)
}

// describe fills in the arrival of a short message, field by field, since a copy of a new struct would stall.
func (a *arrival) describe(from *peer, first *wire.Envelope, signature *wire.Signature, id uint32, size int) {
	a.from, a.source, a.tag, a.size, a.signature = from, first.Source, first.Tag, int64(size), *signature
	a.id, a.eager, a.offered, a.ticket, a.streamed = id, true, false, 0, true
}

// onMessage handles a message's first frame, and reports whether a receive took it.
func (e *Engine) onMessage(context uint32, a *arrival, data []byte) bool {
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
	m := e.spareMessages.Take()
	m.arrival = *a
	e.hold(context, q, m, data)
	return false
}

// deliver begins to fill a receive that has matched, with the data that is here so far.
func (e *Engine) deliver(r *Request, a *arrival, data []byte) {
	fits := min(a.size, r.Buffer.Size())
	r.Status = Status{Source: a.source, Tag: a.tag, Bytes: fits, Dropped: a.size - fits}
	r.state, r.seen, r.sender = moving, a.signature, a.from.id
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
		grant.Size = fits
		if grant.Ticket = e.receiveDirect(r, a); grant.Ticket == 0 {
			p.expected.push(r)
		}
		e.busy++
	}
	switch {
	case a.id != 0 && r.left == 0:
		// Not before the grant is out: this rank may then leave MPI, and the sender would wait for good.
		e.sendHeaderThen(p, grant, r)
	case a.id != 0:
		e.sendHeader(p, grant)
	case r.left == 0:
		e.complete(r)
	}
}

func grantOf(id uint32) wire.Header {
	return wire.Header{Envelope: wire.Envelope{Kind: wire.CTS}, ID: id}
}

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
		e.busy--
		e.complete(p.expected.pop())
	}
	return last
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
		e.announced[announcement{a.from.id, a.id}] = m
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

func (e *Engine) makeRoom(m *Message) {
	if m.size <= int64(len(m.small)) {
		m.data = m.small[:m.size]
	} else {
		m.data = e.Scratch.Get(int(m.size))
	}
	m.from.heldCost += cost(m.size)
	e.heldCost += cost(m.size)
}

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

// An announcement names a held message whose sender waits for an answer.
type announcement struct {
	from fabric.Peer
	id   uint32
}

// answering notes that a message can no longer be fetched or withdrawn.
func (e *Engine) answering(m *Message) {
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
		if len(m.data) > len(m.small) {
			e.Scratch.Put(m.data)
		}
		m.from.heldCost -= cost(m.size)
		e.heldCost -= cost(m.size)
	}
	e.spareMessages.Put(m)
	if e.offers > 0 {
		e.fetchOffers(m.from)
		e.fetchForWaiting()
	}
}
