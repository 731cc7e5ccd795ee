package p2p

import "dunlin/fabric/ring"

// Send starts a send. It may finish at once.
func (e *Engine) Send(r *Request) {
	var stamp *Stamp
	if r.Status = (Status{}); r.Stamp.Call != 0 {
		stamp = &r.Stamp
	}
	switch {
	case !r.Synchronous && e.TrySendBuffer(r.Address, r.Buffer, stamp):
		e.complete(r)
	case !r.Synchronous || stamp != nil || !e.trySynchronous(r):
		e.sendInSteps(r)
	}
}

// trySynchronous starts a synchronous send in one short frame, if it can.
func (e *Engine) trySynchronous(r *Request) bool {
	p := e.destination(r)
	r.size = r.Buffer.Size()
	// A cancel that is still queued may name an id that this send is about to reuse.
	if p.link == nil || len(p.controls) > 0 || !e.admits(p, r.size) {
		return false
	}
	data, contiguous := r.Buffer.Contiguous()
	if !contiguous {
		data = e.packed(r.Buffer)
	}
	id := e.awaiting.add(r)
	if !p.link.Write(r.envelope(kindSynchronous).prefix(), &ring.Prefix{Low: uint64(id)}, data, true) {
		e.awaiting.remove(id)
		return false
	}
	r.state, r.id, r.eager, r.left = awaiting, id, true, 0
	e.busy++
	e.sentShort(p, r.size)
	return true
}

// sendInSteps starts a send that needs several frames, an answer, or room.
func (e *Engine) sendInSteps(r *Request) {
	p := e.destination(r)
	r.state, r.id = queued, 0
	r.size = r.Buffer.Size()
	r.left = r.size
	r.cursor.Reset(r.Buffer)
	p.count(r.size)

	// A synchronous send is eager only within one frame, so that a cancel cannot overtake its data.
	r.eager = r.size <= EagerLimit && (!r.Synchronous || r.size <= e.chunk(p, r.size)) && !e.prefersLending(p, r)
	if r.eager && p.credit < cost(r.size) {
		e.fabric.Poll(handler{e}) // credit may be on its way back
		r.eager = p.credit >= cost(r.size)
	}
	if r.eager {
		p.credit -= cost(r.size)
	}
	// A cancel that is still queued may name an id that this send is about to reuse.
	if p.backlog == 0 && len(p.controls) == 0 && e.emit(p, r) {
		e.sent(r)
		return
	}
	p.outbox.push(r)
	p.backlog++
	e.block(p)
}

func (e *Engine) destination(r *Request) *peer {
	return e.connected(r.Context.members(r.Channel).Group.Process(int(r.Rank)))
}

func (a Address) envelope(kind uint32) envelope {
	id := a.Context.members(a.Channel).ID(int(a.Rank)) + uint32(a.Channel)
	return envelope{Kind: kind, Context: id, Source: a.Context.Rank, Tag: a.Tag}
}

// emit sends as much as there is room for of what goes out unasked, and reports whether that is all.
func (e *Engine) emit(p *peer, r *Request) bool {
	if r.state == moving {
		return e.stream(p, r, kindMore)
	}
	kind, offset, length := uint32(kindAnnounce), dataOffset, 0
	if e.offerable(r) {
		kind = kindOffer
	}
	if r.eager {
		kind, length = kindEager, int(min(r.size, e.chunk(p, r.size)))
		if r.size <= int64(e.maxShort) && !r.Synchronous {
			if kind, offset = kindShort, envelopeSize; r.Stamp.Call != 0 {
				kind, offset = kindStamped, stampedSize
			}
		}
	}
	frame := e.fabric.Reserve(p.id, offset+length)
	if frame == nil {
		return false
	}
	r.state = moving
	if r.Synchronous || !r.eager {
		r.state, r.id = awaiting, e.awaiting.add(r)
		e.busy++
	}
	streamed := e.pack(p, r, frame[offset:])
	// The header goes in last: the receiver polls its cache line, and would keep taking it back.
	if kind == kindShort {
		*envelopeOf(frame) = r.envelope(kind)
	} else if p.stamped = p.stamped || r.Stamp.Call != 0; kind == kindStamped {
		*envelopeOf(frame), *stampOf(frame) = r.envelope(kind), r.Stamp
	} else {
		*headerOf(frame) = header{envelope: r.envelope(kind), size: r.size, id: r.id, streamed: streamed, ticket: e.proposeDirect(p, r), stamp: r.Stamp}
	}
	e.commit(p)
	return r.state == awaiting || e.stream(p, r, kindMore)
}

// stream sends the rest of r's data as far as there is room, and reports whether that is all.
func (e *Engine) stream(p *peer, r *Request, kind uint32) bool {
	for r.left > 0 {
		frame := e.fabric.Reserve(p.id, dataOffset+int(min(r.left, e.chunk(p, r.size))))
		if frame == nil {
			return false
		}
		streamed := e.pack(p, r, frame[dataOffset:])
		envelopeOf(frame).Kind, headerOf(frame).streamed = kind, streamed
		e.commit(p)
	}
	return true
}

func (e *Engine) commit(p *peer) {
	e.fabric.Commit(p.id)
	e.committed++
	p.sent++
}

func (e *Engine) sent(r *Request) {
	if r.state != awaiting {
		e.complete(r)
	}
}

// answered returns a send that no longer waits for its receiver.
func (e *Engine) answered(id uint32) *Request {
	e.busy--
	return e.awaiting.remove(id)
}

// onGrant queues the data that a receiver asked for.
func (e *Engine) onGrant(p *peer, h *header) {
	r := e.answered(h.id)
	if r.left = h.size; r.left == 0 {
		e.complete(r)
		return
	}
	if r.state = moving; h.ticket != 0 {
		e.sendDirect(p, r, h.ticket)
		return
	}
	p.granted.push(r)
	e.block(p)
}

// A control is a frame that is only a header, or part of a note.
type control struct {
	header
	completes *Request // once the frame is out; may be nil
	note      []byte
}

func (c control) counts() bool { return c.Kind != kindNote }

// grant tells a sender that all of its message has been received, and then completes r, if that is not nil.
func (e *Engine) grant(p *peer, id uint32, r *Request) {
	if p.link == nil || len(p.controls) > 0 || !p.link.Write(envelope{Kind: kindReceived}.prefix(), &ring.Prefix{Low: uint64(id)}, nil, true) {
		e.controlThen(p, grantOf(id), r)
		return
	}
	e.committed++
	if p.sent++; r != nil {
		e.complete(r)
	}
}

// control sends a header, now or as soon as there is room.
func (e *Engine) control(p *peer, h header) { e.controlThen(p, h, nil) }

func (e *Engine) controlThen(p *peer, h header, completes *Request) {
	e.connected(p.id)
	p.controls = append(p.controls, control{header: h, completes: completes})
	if !e.flushControls(p) {
		e.block(p)
	}
}

func (e *Engine) flushControls(p *peer) bool {
	for ; p.controlsSent < len(p.controls); p.controlsSent++ {
		c := &p.controls[p.controlsSent]
		frame := e.fabric.Reserve(p.id, dataOffset+len(c.note))
		if frame == nil {
			return false
		}
		copy(frame[dataOffset:], c.note)
		*headerOf(frame) = c.header
		if e.commit(p); !c.counts() {
			p.sent--
		}
		if c.completes != nil {
			e.complete(c.completes)
		}
	}
	p.controls, p.controlsSent = p.controls[:0], 0
	return true
}

// block leaves p's frames to progress.
func (e *Engine) block(p *peer) {
	if !p.blocked {
		p.blocked = true
		e.blocked = append(e.blocked, p)
		e.busy++
		e.Notify()
	}
}

// flush sends what there is room for, and reports whether that is all.
func (e *Engine) flush(p *peer) bool {
	if !e.flushControls(p) {
		return false
	}
	for p.outbox.first != nil {
		if !e.emit(p, p.outbox.first) {
			return false
		}
		p.backlog--
		e.sent(p.outbox.pop())
	}
	for p.granted.first != nil {
		if !e.stream(p, p.granted.first, kindBulk) {
			return false
		}
		e.complete(p.granted.pop())
	}
	return true
}

func (e *Engine) flushBlocked() {
	for i := len(e.blocked) - 1; i >= 0; i-- {
		if p := e.blocked[i]; e.flush(p) {
			last := len(e.blocked) - 1
			e.blocked[i], e.blocked = e.blocked[last], e.blocked[:last]
			p.blocked = false
			e.busy--
		}
	}
}
