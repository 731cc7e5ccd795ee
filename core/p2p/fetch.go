package p2p

import "dunlin/core/datatype"

// A sender that is out of credit only offers its message. The receiver may then take what it held,
// and wait for something that the sender does after this send:
//
//	sender:    Send 1 ... Send n   Send A (offered, waits)   Send B
//	receiver:                      Recv 1 ... Recv n         Recv B   Recv A
//
// That relies on buffering for one message only, and must not deadlock. So once there is room again,
// the receiver fetches offered messages and holds them like eager ones.

// A fetch receives an offered message into the message's own memory.
type fetch struct {
	Request
	engine   *Engine
	message  *Message
	receive  *Request // has matched meanwhile
	unwanted bool     // its context has been freed meanwhile
}

// fetchOffers fills the part of the peer's share that credit, which returns in batches, always covers.
// A peer with a small share may use a full one, while the budget lasts.
func (e *Engine) fetchOffers(p *peer) {
	for p.offers.First() != nil {
		m := p.offers.First().Item
		switch held := p.heldCost + cost(m.size); {
		case held > e.fullShare-batch(e.fullShare):
			return
		case held > p.share-batch(p.share) && e.heldCost+cost(m.size) > e.config.Budget:
			if !p.waiting {
				p.waiting = true
				e.waiting.Push(p)
			}
			return
		}
		e.fetch(m)
	}
}

func (e *Engine) fetch(m *Message) {
	e.answering(m)
	e.makeRoom(m)
	offer := m.arrival
	m.id, m.eager, m.fetch = 0, true, e.newFetch(m)
	m.fetch.Buffer, m.fetch.Watcher = datatype.Bytes(m.data), m.fetch
	e.deliver(&m.fetch.Request, &offer, nil)
}

// fetchForWaiting gives room in the budget to the peers that have lacked only that.
func (e *Engine) fetchForWaiting() {
	for e.waiting.Len() > 0 && e.heldCost+cost(EagerLimit) <= e.config.Budget {
		p := e.waiting.Pop()
		p.waiting = false
		e.fetchOffers(p)
	}
}

func (e *Engine) newFetch(m *Message) *fetch {
	f := e.freeFetches.Take()
	f.engine, f.message, f.receive, f.unwanted = e, m, nil, false
	return f
}

// RequestDone implements Watcher.
func (f *fetch) RequestDone(*Request) { f.engine.Defer(f) }

// Run implements Task.
func (f *fetch) Run() {
	m := f.message
	if m.fetch = nil; f.TakeError() == nil { // otherwise the receive that takes the message fails
		m.arrived = len(m.data)
	}
	switch {
	case f.receive != nil:
		f.engine.ReceiveMessage(f.receive, m)
	case f.unwanted:
		f.engine.discard(m)
	}
	f.engine.freeFetches.Put(f)
}
