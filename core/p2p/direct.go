package p2p

// Over a fabric.Direct, an announced message goes from buffer to buffer if neither has gaps.
// The announcement says that the sender's has none, and the grant carries the receiver's ticket.

// directFrom is the least data for which that is worth the fabric's extra steps.
const directFrom = 16 << 10

// proposeDirect returns the ticket field of a send's first frame.
func (e *Engine) proposeDirect(p *peer, r *Request) uint64 {
	if !r.eager && p.directFrame == 0 {
		return uint64(e.lendingAddress(p, r))
	}
	if !r.eager {
		if _, ok := r.Buffer.Contiguous(); ok {
			return 1
		}
	}
	return 0
}

// receiveDirect returns a ticket for the data that r still needs, or 0 if that must come in frames.
func (e *Engine) receiveDirect(r *Request, a *arrival) uint64 {
	if a.ticket == 0 || a.from.directFrame == 0 || r.left < directFrom || r.Sink != nil {
		return 0
	}
	room, ok := r.Buffer.Contiguous()
	if !ok {
		return 0
	}
	r.lender = e
	e.loans++
	return e.direct.Expect(e.connected(a.from.id).id, room[:r.left], (*loan)(r))
}

func (e *Engine) sendDirect(p *peer, r *Request, ticket uint64) {
	data, _ := r.Buffer.Contiguous()
	r.lender = e
	e.loans++
	e.busy++
	e.direct.Deliver(p.id, data[:r.left], ticket, (*loan)(r))
}

// A loan is a request whose buffer the fabric has.
type loan Request

// Complete implements fabric.Completion.
func (l *loan) Complete() {
	l.lender.busy--
	l.lender.loans--
	l.lender.complete((*Request)(l))
}
