package p2p

import "dunlin/core/wire"

// sends holds the sends that are not done. Those that wait for room are in their peer's queues.
type sends struct {
	awaiting slots[Request] // for a CTS or Ack, by the ID in their first frame
	blocked  []*peer        // those with frames to send and no room
	staging  []byte         // for packing data before it goes into a frame
}

// Send starts a send. It may finish at once.
func (e *Engine) Send(r *Request) {
	var signature *wire.Signature
	if r.Status = (Status{}); r.Signature.Call != 0 {
		signature = &r.Signature
	}
	switch {
	case !r.Synchronous && e.TrySendBuffer(r.Address, r.Buffer, signature):
		e.complete(r)
	case !r.Synchronous || signature != nil || !e.trySynchronous(r):
		e.sendInSteps(r)
	}
}

// trySynchronous starts a synchronous send in one short frame, if it can.
func (e *Engine) trySynchronous(r *Request) bool {
	p := e.destination(r)
	r.size = r.Buffer.Size()
	// A cancel that is still queued may name an id that this send is about to reuse.
	if p.link == nil || len(p.headers) > 0 || !e.canSendShort(p, r.size) {
		return false
	}
	data, contiguous := r.Buffer.Contiguous()
	if !contiguous {
		data = e.packed(r.Buffer)
	}
	id := e.awaiting.add(r)
	if !p.link.Write(r.envelope(wire.ShortSync).Prefix(), wire.IDPrefix(id), data, true) {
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
	r.eager = r.size <= EagerLimit && (!r.Synchronous || r.size <= e.chunk(p, r.size)) && !e.prefersGet(p, r)
	if r.eager && p.credit < cost(r.size) {
		e.fabric.Poll(handler{e}) // credit may be on its way back
		r.eager = p.credit >= cost(r.size)
	}
	if r.eager {
		p.credit -= cost(r.size)
	} else if p.loss != nil {
		e.fail(p, r)
		return
	}
	if p.backlog == 0 && len(p.headers) == 0 && e.emit(p, r) { // behind any cancel, as in trySynchronous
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

func (a Address) envelope(kind wire.Kind) wire.Envelope {
	id := a.Context.members(a.Channel).ID(int(a.Rank)) + uint32(a.Channel)
	return wire.Envelope{Kind: kind, Context: id, Source: a.Context.Rank, Tag: a.Tag}
}

// emit sends an RTS, or as much of an eager message as there is room for, and reports whether that is all.
func (e *Engine) emit(p *peer, r *Request) bool {
	if r.state == moving {
		return e.stream(p, r, wire.EagerData)
	}
	if !r.eager {
		return e.emitRTS(p, r)
	}
	kind, offset, length := wire.Eager, wire.HeaderSize, int(min(r.size, e.chunk(p, r.size)))
	if r.size <= int64(e.maxShort) && !r.Synchronous {
		if kind, offset = wire.Short, wire.EnvelopeSize; r.Signature.Call != 0 {
			kind, offset = wire.ShortSigned, wire.SignedSize
		}
	}
	frame := e.fabric.Reserve(p.id, offset+length)
	if frame == nil {
		return false
	}
	r.state = moving
	if r.Synchronous {
		r.state, r.id = awaiting, e.awaiting.add(r)
		e.busy++
	}
	streamed := e.pack(p, r, frame[offset:])
	// The header goes in last: the receiver polls its cache line, and would keep taking it back.
	if kind == wire.Short {
		*wire.EnvelopeOf(frame) = r.envelope(kind)
	} else if p.signed = p.signed || r.Signature.Call != 0; kind == wire.ShortSigned {
		*wire.EnvelopeOf(frame), *wire.SignatureOf(frame) = r.envelope(kind), r.Signature
	} else {
		*wire.HeaderOf(frame) = wire.Header{Envelope: r.envelope(kind), Size: r.size, ID: r.id, Streamed: streamed, Signature: r.Signature}
	}
	e.commit(p)
	return r.state == awaiting || e.stream(p, r, wire.EagerData)
}

// stream sends the rest of r's data as far as there is room, and reports whether that is all.
func (e *Engine) stream(p *peer, r *Request, kind wire.Kind) bool {
	for r.left > 0 {
		frame := e.fabric.Reserve(p.id, wire.HeaderSize+int(min(r.left, e.chunk(p, r.size))))
		if frame == nil {
			return false
		}
		streamed := e.pack(p, r, frame[wire.HeaderSize:])
		wire.EnvelopeOf(frame).Kind, wire.HeaderOf(frame).Streamed = kind, streamed
		e.commit(p)
	}
	return true
}

// commit sends the frame that was reserved, and counts it.
func (e *Engine) commit(p *peer) {
	e.fabric.Commit(p.id)
	e.committed++
	p.sent++
}

// sent follows the last frame that goes out unasked.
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

// onCTS queues the data that a receiver asked for.
func (e *Engine) onCTS(p *peer, frame []byte) {
	h := wire.HeaderOf(frame)
	r := e.answered(h.ID)
	e.releaseSource(r)
	if r.left = h.Size; r.left == 0 {
		e.complete(r)
		return
	}
	if r.state = moving; h.Key != 0 {
		e.put(p, r, wire.KeyOf(frame))
		return
	}
	p.cleared.push(r)
	e.block(p)
}

// sendAck tells a sender that all of its message has been received, and then completes r, if that is not nil.
func (e *Engine) sendAck(p *peer, id uint32, r *Request) {
	if p.link == nil || len(p.headers) > 0 || !p.link.Write(wire.Envelope{Kind: wire.Ack}.Prefix(), wire.IDPrefix(id), nil, true) {
		e.sendHeaderThen(p, ctsFor(id), r)
		return
	}
	e.committed++
	if p.sent++; r != nil {
		e.complete(r)
	}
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
	if !e.flushHeaders(p) {
		return false
	}
	for p.outbox.first != nil {
		if !e.emit(p, p.outbox.first) {
			return false
		}
		p.backlog--
		e.sent(p.outbox.pop())
	}
	for p.cleared.first != nil {
		if !e.stream(p, p.cleared.first, wire.Data) {
			return false
		}
		e.complete(p.cleared.pop())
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
