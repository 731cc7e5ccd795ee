package p2p

import (
	"dunlin/core/match"
	"dunlin/core/mem"
)

// Most waits are over in microseconds, with the next frame from a known peer. So a wait begins by watching only
// that ring, with the lock held. Whatever is not over by then goes on in WaitFor.
const (
	// briefly is how many times it looks, and yields is how many of those there are on a crowded host.
	briefly, yields = 400, 8
	// mostFrames is how many it handles, so that a peer that never stops sending cannot keep the others waiting.
	mostFrames = 64
)

// sourceOf returns the peer that an address names, or nil for any.
func (e *Engine) sourceOf(a Address) *peer {
	if a.Rank == match.AnySource {
		return nil
	}
	id := a.Context.members(a.Channel).Group.Process(int(a.Rank))
	if p := e.known(id); p != nil {
		return p
	}
	return e.newPeer(id)
}

// awaitFrame returns a peer whose ring has a frame, or nil. The peer is source, unless that is nil.
func (e *Engine) awaitFrame(source *peer, patience int) *peer {
	if source == nil && e.inbox == nil || source != nil && source.link == nil {
		return nil
	}
	crowded := e.config.Patience.Spin == 0
	if crowded {
		patience = min(patience, yields)
	}
	// Other ranks may be waiting for this one.
	attentive := source == nil || e.busy != 0 || crowded && e.posted != 0
	for ; ; patience-- {
		last := patience == 0 || e.shared.Lock.Wanted() || attentive && e.hasNews()
		if source != nil {
			if source.link.In.Ready() {
				return source
			}
		} else if link := e.inbox.Ready(); link != nil {
			return e.peer(link.Peer)
		}
		switch {
		case last:
			return nil
		case crowded:
			e.config.Patience.Offer()
		default:
			mem.Pause()
		}
	}
}

// hasNews reports whether Progress may have something to do.
func (e *Engine) hasNews() bool {
	return e.inbox == nil || len(e.blocked)|len(e.attempts)|len(e.tasks) != 0 || !e.inbox.Quiet()
}

// step handles the next frame from source, or from any peer if that is nil, and reports whether there was one.
func (e *Engine) step(source *peer, patience int) bool {
	p := source
	if p == nil || p.link == nil || !p.link.In.Ready() {
		if p = e.awaitFrame(source, patience); p == nil {
			return false
		}
	}
	frame := p.link.In.Frame()
	e.handle(p, frame)
	p.link.In.Consume(len(frame))
	return true
}

// Step handles the next frame from any peer, for which it waits briefly, and reports whether there was one.
func (e *Engine) Step() bool { return e.step(nil, briefly) }

// Finish waits briefly for a request, and reports whether it is done.
func (e *Engine) Finish(r *Request) bool { return r.state == done || e.finish(r, briefly) }

// Glance is a Finish that takes only what has come.
func (e *Engine) Glance(r *Request) bool { return r.state == done || e.finish(r, 0) }

func (e *Engine) finish(r *Request, patience int) bool {
	if r.state != posted && r.state != awaiting {
		return false
	}
	source, state := e.sourceOf(r.Address), r.state
	for left := mostFrames; left > 0 && r.state == state && e.step(source, patience); {
		left--
	}
	return r.state == done
}

// ProbeSoon is Probe for a message that has come, or with wait set comes soon.
func (e *Engine) ProbeSoon(a Address, claim, wait bool) *Message {
	patience := 0
	if wait {
		patience = briefly
	}
	source := e.sourceOf(a)
	for left := mostFrames; left > 0 && e.step(source, patience); left-- {
		if m := e.Probe(a, claim); m != nil {
			return m
		}
	}
	return nil
}

// NothingNew reports whether Test would neither find anything to do nor offer the processor. It counts as a poll.
func (e *Engine) NothingNew() bool {
	e.polls++
	return e.hasNoChores() && e.config.Patience.Spin != 0 && !e.shared.Lock.Wanted() && e.inbox.Quiet()
}
