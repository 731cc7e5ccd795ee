package p2p

import (
	"iter"
	"slices"

	"dunlin/core/group"
	"dunlin/fabric"
)

// This file describes the engine in plain data. Nothing in it changes the engine.

// A Snapshot says what the engine could still do without a frame coming.
type Snapshot struct {
	// Active is set while it has tasks to run, or work that ends by itself.
	Active bool
	// Timers counts the calls of ExpectChange.
	Timers uint64
	// Completions counts the requests that have ended while a thread was asleep.
	Completions uint64
	// Withholds is set if BufferAll would let a sender go on.
	Withholds bool
	// Unbuffered is set if there is no budget for unexpected messages.
	Unbuffered bool
}

// Snapshot takes constant time.
func (e *Engine) Snapshot() Snapshot {
	return Snapshot{
		Active: e.outsideWork > 0 || len(e.tasks)+len(e.postponed) > 0, Timers: e.timers, Completions: e.completions,
		Withholds: e.withholds(), Unbuffered: e.config.Budget == 0,
	}
}

// Stats is what the engine holds at one moment.
type Stats struct {
	Unexpected, UnexpectedBytes int64 // messages that no receive has matched, and their cost
	Posted                      int64 // receives that no message has matched
	Awaiting                    int64 // sends that wait for their receivers
	Queued                      int64 // sends that wait for room
	Polls                       int64 // so far, by the program's threads
}

// Stats takes time in proportion to the number of peers.
func (e *Engine) Stats() Stats {
	s := Stats{UnexpectedBytes: e.heldCost, Posted: int64(e.posted), Awaiting: int64(e.awaiting.count()), Polls: int64(e.polls)}
	for p := range e.usedPeers {
		s.Unexpected += int64(p.held)
		s.Queued += int64(p.backlog)
	}
	return s
}

// A PeerState describes the traffic with one peer. Control messages are no part of it.
type PeerState struct {
	Peer          fabric.Peer
	Sent, Handled uint32 // frames; the counts wrap
	Backlog       bool   // more frames wait for room
	Signed        bool   // it has been sent a message with a call signature
}

// Peers yields the state of each peer that has been used.
func (e *Engine) Peers(yield func(PeerState) bool) {
	e.usedPeers(func(p *peer) bool { return yield(p.state()) })
}

func (p *peer) state() PeerState {
	backlog := p.outbox.first != nil || p.cleared.first != nil || slices.ContainsFunc(p.headers[p.headersSent:], queuedHeader.isTraffic)
	return PeerState{Peer: p.id, Sent: p.sent, Handled: p.handled, Backlog: backlog, Signed: p.signed}
}

func (e *Engine) usedPeers(yield func(*peer) bool) {
	for _, p := range e.peers {
		if p != nil && !yield(p) {
			return
		}
	}
}

// Contexts visits those that are in use. One that is being made may have no groups yet.
func (e *Engine) Contexts() iter.Seq[*Context] {
	return func(yield func(*Context) bool) {
		for _, c := range e.contexts.objects {
			if c != nil && !yield(c) {
				return
			}
		}
	}
}

// Held yields a channel's messages that have no receive, oldest first.
func (c *Context) Held(channel Channel, yield func(MessageInfo) bool) {
	if q := c.queues[channel]; q != nil {
		q.Messages(func(m *Message) bool { return yield(m.info()) })
	}
}

// HoldsCollective reports whether any collective message is without a receive.
func (e *Engine) HoldsCollective() bool { return e.heldCollective > 0 }

// Received returns the message that a finished receive took.
func (r *Request) Received() MessageInfo {
	return MessageInfo{r.seen, r.sender, r.Status.Source, r.Status.Tag, r.Status.Bytes + r.Status.Dropped}
}

// Calling returns the MPI call that this thread is in, or nil.
func (e *Engine) Calling() Call { return *e.config.Calling }

// Unfinished yields the address of each send and receive that is not done, unless the fabric has its buffer.
func (e *Engine) Unfinished(yield func(Address) bool) {
	e.unfinished(func(r *Request) bool { return yield(r.Address) })
}

func (e *Engine) unfinished(yield func(*Request) bool) {
	var requests []*Request
	for c := range e.Contexts() {
		for _, q := range c.queues {
			if q != nil {
				requests = slices.AppendSeq(requests, q.Receives)
			}
		}
	}
	requests = append(requests, e.awaiting.objects...)
	for p := range e.usedPeers {
		requests = append(requests, p.filling)
		for _, q := range []queue{p.outbox, p.cleared, p.expected} {
			for r := q.first; r != nil; r = r.next {
				requests = append(requests, r)
			}
		}
		for _, h := range p.headers[p.headersSent:] {
			requests = append(requests, h.completes)
		}
	}
	for _, r := range requests {
		if r == nil {
			continue
		}
		if f, ok := r.Watcher.(*fetch); ok { // it stands for any receive that has matched
			r = f.receive
		}
		if r != nil && !yield(r) {
			return
		}
	}
}

// Group returns the processes that the address's rank is one of.
func (a Address) Group() *group.Group { return a.Context.members(a.Channel).Group }
