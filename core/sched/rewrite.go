package sched

import (
	"time"

	"dunlin/core/match"
	"dunlin/core/p2p"
)

// A broadcast's algorithm depends on its size. So a rank whose count is larger than the root's must
// write its steps again, once the first message has told it the root's size.

// A Rewriter is a broadcast.
type Rewriter interface {
	// Size returns the bytes that this rank expects.
	Size() int64
	// Rewrite writes the steps for only so many of them.
	Rewrite(bytes int64)
}

// AllowLess lets the root of the broadcast that has been written send less than this rank expects.
func (s *Schedule) AllowLess(r Rewriter) {
	if s.firstReceive().Context != nil {
		s.rewriter = r
		s.receivesWhole = s.steps[0].action == receive && s.steps[0].dst.Size() == r.Size()
		s.Check.AllowLess()
	}
}

func (s *Schedule) firstReceive() p2p.Address {
	for i := range s.steps {
		if st := &s.steps[i]; st.receives() {
			return s.address(st, s.tags.Receive)
		}
	}
	return p2p.Address{}
}

// mayReceive reports whether the run can begin. A receive for all of the data is the right place for a
// shorter message too. One for a piece is not, and so has to wait until its message has been seen. So has one
// that matches by kind, which could take a later broadcast's message.
func (s *Schedule) mayReceive() bool {
	return s.receivesWhole && s.tags.Receive == s.tags.Send || s.probe()
}

func (s *Schedule) probe() bool {
	s.reviewEarly()
	if s.probing = !s.seen(); s.probing {
		s.count()
		s.engine.Retry(s)
	}
	return !s.probing
}

// seen reports whether the first message has come. If so, the steps now fit it.
func (s *Schedule) seen() bool {
	if s.Check.Shortened() {
		s.writeAgain()
	} else if m := s.engine.Probe(s.firstReceive(), false); m == nil {
		return false
	} else if s.Check.PassesOver(m.Status().Tag) {
		s.engine.ExpectChange(10 * time.Millisecond)
		return false
	}
	s.sizeUnknown = false
	return true
}

// Attempt implements p2p.Attempter.
func (s *Schedule) Attempt() bool {
	if s.probing = !s.seen(); !s.probing {
		s.engine.Defer(s)
	}
	return !s.probing
}

// reviewEarly checks the messages that came before the call. One may be from another rank than was planned.
func (s *Schedule) reviewEarly() {
	from := s.firstReceive()
	if from.Rank = match.AnySource; s.engine.HoldsCollective() && s.engine.Probe(from, false) != nil {
		s.Check.Review()
	}
}

// Wake implements check.Plan.
func (s *Schedule) Wake() {
	if s.parked {
		s.parked = false
		s.engine.Defer(s)
	}
}

// rewrite runs at the fence after the one receive, and reports whether the steps have been replaced.
func (s *Schedule) rewrite() bool {
	if s.pending > 0 {
		s.reviewEarly()
	}
	r := &s.requests[0].Request
	if s.Check.Shortened() {
		s.engine.CancelReceive(r)
	}
	switch {
	case s.pending > 0:
		return false
	case !s.Check.Shortened():
		s.sizeUnknown = false
		return false
	}
	s.writeAgain()
	if s.next, s.started = 0, 0; r.Status.Cancelled {
		s.next = -1 // the first step is to be done again
	}
	return true
}

func (s *Schedule) writeAgain() {
	s.steps, s.sizeUnknown = s.steps[:0], false
	s.rewriter.Rewrite(s.Check.Shorten())
	s.requireScratch()
}
