package p2p

import (
	"math"
	"slices"

	"dunlin/core/match"
	"dunlin/fabric"
)

// This file is for a process that survives the loss of a peer, which package control decides. Otherwise
// the requests with that peer stay unfinished while the job ends.

// TakeError returns why a finished request has failed, or nil. It forgets the error, so the request can start again.
func (r *Request) TakeError() (err error) {
	if r.lostPeer != nil {
		err, r.lostPeer = r.lostPeer.loss, nil
	}
	return err
}

func (e *Engine) fail(lost *peer, r *Request) {
	r.lostPeer = lost
	e.complete(r)
}

// Lost fails the requests that are under way with a peer. Later sends to it fail at once.
func (e handler) Lost(id fabric.Peer, cause error) {
	p := e.peer(id)
	p.loss, p.credit = cause, math.MinInt64/2 // so that no send takes the short path
	e.failSends(p)
	e.failReceives(p)
	for _, t := range p.failed {
		t.Complete(cause)
	}
	p.failed = nil
}

func (e *Engine) failSends(p *peer) {
	for p.backlog = 0; p.outbox.first != nil; {
		e.fail(p, p.outbox.pop())
	}
	for p.cleared.first != nil {
		e.fail(p, p.cleared.pop())
	}
	for _, r := range e.awaiting.objects {
		if r != nil && r.process() == p.id {
			e.releaseSource(r)
			e.fail(p, e.answered(r.id))
		}
	}
}

func (e *Engine) failReceives(p *peer) {
	for _, h := range p.headers[p.headersSent:] {
		if h.completes != nil { // it has all of its data
			e.complete(h.completes)
		}
	}
	p.headers, p.headersSent = nil, 0
	if r := p.filling; r != nil {
		p.filling = nil
		e.fail(p, r)
	}
	for p.expected.first != nil {
		e.busy--
		e.fail(p, p.expected.pop())
	}
	for c := range e.Contexts() {
		for _, q := range c.queues {
			if q == nil {
				continue
			}
			for _, r := range slices.Collect(q.Receives) {
				if r.Rank != match.AnySource && r.process() == p.id {
					q.Unpost(&r.posting)
					e.countPosted(-1)
					e.fail(p, r)
				}
			}
		}
	}
}
