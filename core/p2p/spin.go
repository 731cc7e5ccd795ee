package p2p

import (
	"dunlin/core/match"
	"dunlin/core/wire"
)

// Most waits are over in microseconds, with the next frame from a known peer. So a wait begins by spinning on only
// that ring, with the lock held. Whatever is not over by then goes on in WaitFor.

// mostFrames is how many such a wait handles, so that a peer that never stops sending cannot keep the others waiting.
const mostFrames = 64

// sourceOf returns the peer that an address names, or nil for any.
func (e *Engine) sourceOf(a Address) *peer {
	if a.Rank == match.AnySource {
		return nil
	}
	return e.peer(a.process())
}

// awaitFrame returns a peer whose ring has a frame, or nil. The peer is source, unless that is nil.
func (e *Engine) awaitFrame(source *peer, wait bool) *peer {
	if source == nil && (e.inbox == nil || !e.inbox.Complete()) || source != nil && source.link == nil {
		return nil
	}
	// If other ranks may be waiting for this one, anything else to do ends the spin.
	interruptible := source == nil || e.busy != 0 || e.posted != 0 && e.config.WaitPolicy.Spin == 0
	for turns := 0; ; turns++ {
		last := !wait || interruptible && e.mayHaveWork()
		if source != nil {
			if source.link.In.Ready() {
				return source
			}
		} else if link := e.inbox.Ready(); link != nil {
			return e.peer(link.Peer)
		}
		if last || !e.Pause(turns) {
			return nil
		}
	}
}

// mayHaveWork reports whether Progress may have something to do.
func (e *Engine) mayHaveWork() bool {
	return e.inbox == nil || len(e.blocked)|len(e.attempts)|len(e.tasks) != 0 || !e.inbox.Quiet()
}

// step handles the next frame from source, or from any peer if that is nil, and reports whether there was one.
func (e *Engine) step(source *peer, wait bool) bool {
	p := source
	if p == nil || p.link == nil || !p.link.In.Ready() {
		if p = e.awaitFrame(source, wait); p == nil {
			return false
		}
	} else if e.posted > 2 {
		p.link.FetchAhead(len(p.link.In.Frame()), e.posted)
	}
	frame := p.link.In.Frame()
	p.link.Anticipate()
	e.handle(p, frame)
	p.link.In.Consume(len(frame))
	return true
}

// Step handles the next frame from any peer, for which it may wait briefly, and reports whether there was one.
func (e *Engine) Step(wait bool) bool { return e.step(nil, wait) }

// Finish waits briefly for a request, and reports whether it is done.
func (e *Engine) Finish(r *Request) bool { return r.state == done || e.finish(r, true) }

// TryFinish is a Finish that takes only what has come.
func (e *Engine) TryFinish(r *Request) bool { return r.state == done || e.finish(r, false) }

func (e *Engine) finish(r *Request, wait bool) bool {
	if e.shortcuts++; e.shortcuts%progressEvery == 0 || r.state != posted && r.state != awaiting {
		return false
	}
	source, state := e.sourceOf(r.Address), r.state
	for left := mostFrames; left > 0 && r.state == state && e.step(source, wait); {
		left--
	}
	if r.state != done {
		return false
	}
	if e.posted != 0 && source != nil && source.link != nil {
		e.drain(source, r.Context.queuesOf(r.Channel), r.Rank)
	}
	return true
}

// drain handles the short messages that have come from a rank, while the oldest receive is for that rank.
// It stops there, since reading an empty ring takes its next cache line away from the writer.
func (e *Engine) drain(p *peer, q *queues, rank int32) {
	const fetchEvery = 4
	in := &p.link.In
	for n := range mostFrames {
		if next := q.FirstReceive(); next == nil || next.Source != rank || !in.Ready() {
			return
		}
		frame := in.Frame()
		if wire.EnvelopeOf(frame).Kind != wire.Short {
			return
		}
		if n%fetchEvery == 0 {
			p.link.FetchAhead(len(frame), e.posted)
		}
		p.handled++
		received := e.onShort(p, frame)
		if in.Consume(len(frame)); !received {
			return
		}
	}
}

// ProbeSoon is Probe for a message that has come, or with wait set comes soon.
func (e *Engine) ProbeSoon(a Address, claim, wait bool) *Message {
	source := e.sourceOf(a)
	for left := mostFrames; left > 0 && e.step(source, wait); left-- {
		if m := e.Probe(a, claim); m != nil {
			return m
		}
	}
	return nil
}

// Idle reports whether Test would neither find anything to do nor offer the processor. It counts as a poll.
func (e *Engine) Idle() bool {
	e.polls++
	return e.onlyInbox() && e.config.WaitPolicy.Spin != 0 && !e.shared.Lock.Wanted() && e.inbox.Quiet()
}
