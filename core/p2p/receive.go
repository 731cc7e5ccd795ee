package p2p

import (
	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/sys/mem"
)

// An arrival is what a message's first frame says about it.
type arrival struct {
	from        *peer
	source, tag int32
	size        int64
	signature   wire.Signature
	id          uint32     // set if the sender waits for an answer
	eager       bool       // its data comes unasked
	offered     bool       // it came as a wire.Offer, and so took no credit, even if a fetch has made it eager
	streamed    bool       // its first data may be in no cache
	key         fabric.Key // valid if its data can come without frames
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

// countPosted also counts the receive as busy if there is a network, since the shortcuts look only at rings.
func (e *Engine) countPosted(change int) {
	if e.posted += change; e.networked {
		e.busy += change
	}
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
				e.freeCredit(p, int64(len(data)))
				return true
			}
			m := e.freeMessages.Take()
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
				e.sendAck(p, id, r)
			} else {
				e.complete(r)
			}
			e.freeCredit(p, int64(len(data)))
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
	a.id, a.eager, a.offered, a.key[0], a.streamed = id, true, false, 0, true
}

// onMessage handles a message's first frame, and reports whether a receive took it.
func (e *Engine) onMessage(context uint32, a *arrival, data []byte) bool {
	if a.offered && a.size <= EagerLimit {
		e.raiseShare(a.from)
	}
	q := e.queuesFor(context)
	if q == nil {
		e.dropped(context, a)
		e.freeCreditOf(a)
		e.releaseSender(a.from, a.offerID())
		return false
	}
	if entry := q.FindReceive(a.source, e.matchingTag(a)); entry != nil {
		q.Unpost(entry)
		e.countPosted(-1)
		e.deliver(entry.Owner, a, data)
		return true
	}
	m := e.freeMessages.Take()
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
	if r.left = fits; a.eager {
		r.left = a.size
		r.fill(data, a.streamed)
		e.freeCreditOf(a)
	}
	switch {
	case r.left == 0 && a.id != 0:
		// Not before the CTS is out: this rank may then leave MPI, and the sender would wait for good.
		e.sendHeaderThen(p, ctsFor(a.id), r)
	case r.left == 0:
		e.complete(r)
	case p.loss != nil:
		e.fail(p, r)
	case a.eager: // a synchronous send is eager only within one frame, so this one needs no answer
		p.filling = r
	default:
		e.answerRTS(r, a)
	}
}

func ctsFor(id uint32) wire.Header {
	return wire.Header{Envelope: wire.Envelope{Kind: wire.CTS}, ID: id}
}

// fill takes the next part of the message, and reports whether it was the last.
func (r *Request) fill(data []byte, streamed bool) bool {
	r.unpack(data, streamed)
	r.left -= int64(len(data))
	return r.left == 0
}

// onEagerData handles more of an eager message, and reports whether that finished a receive.
func (e *Engine) onEagerData(p *peer, data []byte, streamed bool) bool {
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

// onData handles the data that a CTS asked for, and reports whether that finished a receive.
func (e *Engine) onData(p *peer, data []byte, streamed bool) bool {
	last := p.expected.first.fill(data, streamed)
	if last {
		e.busy--
		e.complete(p.expected.pop())
	}
	return last
}
