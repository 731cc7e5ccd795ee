package p2p

import "dunlin/core/wire"

// CancelReceive cancels a receive that has not matched. Any other finishes as it would have.
func (e *Engine) CancelReceive(r *Request) {
	if r.state == posted {
		r.Context.queuesOf(r.Channel).Unpost(&r.posting)
		e.countPosted(-1)
		e.cancelled(r)
	}
}

// CancelSend cancels a send that has not finished, if no receive has matched it yet.
func (e *Engine) CancelSend(r *Request) {
	switch r.state {
	case queued:
		p := e.destination(r)
		p.outbox.remove(r)
		p.backlog--
		if r.eager {
			p.credit += cost(r.size)
		}
		e.cancelled(r)
	case awaiting:
		r.state = withdrawing
		e.sendHeader(e.destination(r), wire.Header{Envelope: r.envelope(wire.Cancel), ID: r.id})
	}
}

// onCancel withdraws a message. If it is not held, it has matched and its CTS is the answer,
// or its communicator is gone.
func (e *Engine) onCancel(p *peer, h *wire.Header) {
	if q := e.queuesFor(h.Context); q != nil {
		m := e.unanswered[sendID{p.id, h.ID}]
		if m == nil {
			return
		}
		e.discard(e.unhold(q, &m.entry))
	}
	e.sendHeader(p, wire.Header{Envelope: wire.Envelope{Kind: wire.Cancelled, Context: h.Context}, ID: h.ID})
}

// onCancelled finishes a withdrawn send. When the receiver had matched the message and then freed
// the communicator, a CTS came first and the id may belong to another send by now.
func (e *Engine) onCancelled(p *peer, h *wire.Header) {
	r := e.awaiting.get(h.ID)
	if r != nil && r.state == withdrawing && e.destination(r) == p && r.envelope(wire.Cancel).Context == h.Context {
		e.releaseSource(r)
		e.cancelled(e.answered(h.ID))
	}
}

func (e *Engine) cancelled(r *Request) {
	r.Status = Status{Cancelled: true}
	e.complete(r)
}
