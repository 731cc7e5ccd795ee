package sched

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A short message needs no p2p.Request. A send goes out at once if there is room. A receive is put off until
// the next fence, which takes its message where it lies. Whatever does not work that way is posted as a request,
// and progress then runs the remaining steps.

// state is that of a run.
type state struct {
	next        int   // step
	putOff      int   // receives since the last fence that are neither done nor posted
	firstPutOff int   // step
	short       int64 // the longest message that may go without a request; negative if none may
	view        p2p.View

	requests []*transfer // reused after each fence
	started  int         // of those
	pending  int         // of those

	running   bool
	counted   bool // by the engine, as an operation that needs progress
	parked    bool // waiting for pending to reach 0
	lingering bool // at a fence, with receives put off until Spin or the next progress
	err       error
}

// A patience says what a fence does about a message that has not come.
type patience uint8

const (
	posting   patience = iota // posts its receive
	lingering                 // leaves that to the next progress, since the program may wait before then
	spinning                  // waits a few microseconds first
)

// Start runs the steps as far as they go now. Progress does the rest.
func (s *Schedule) Start() { s.start(lingering) }

// Perform runs the steps to their end.
func (s *Schedule) Perform() {
	if s.start(spinning); s.running {
		s.wait()
	} else {
		s.engine.Flush(true)
	}
}

func (s *Schedule) wait() { s.engine.WaitFor(s.Done, s.Needs) }

// Spin goes on with a run that the caller is about to wait for, as far as its messages come within microseconds.
func (s *Schedule) Spin() {
	if s.lingering {
		s.lingering = false
		s.engine.Withdraw(s)
		s.uncount()
		s.run(spinning)
	}
}

// Run implements p2p.Task.
func (s *Schedule) Run() {
	s.lingering = false
	s.run(posting)
}

// Done reports whether the run has ended.
func (s *Schedule) Done() bool { return !s.running }

// Err returns the run's first error.
func (s *Schedule) Err() error { return s.err }

func (s *Schedule) start(p patience) {
	s.next, s.started, s.running, s.short = 0, 0, true, int64(s.engine.MaxShort())
	if s.err != nil {
		s.err = nil
	}
	if s.combines || s.Check.Thorough() {
		s.short = -1
	}
	s.requireScratch()
	s.engine.Tend()
	if s.Check.Start(); s.rewriter == nil || s.mayReceive() {
		s.run(p)
	}
}

func (s *Schedule) run(p patience) {
	for ; s.next < len(s.steps); s.next++ {
		switch st := &s.steps[s.next]; st.action {
		case send:
			if st.src.Size() > s.short || !s.engine.TrySendBuffer(s.address(st, s.tags.Send), st.src, s.stamp()) {
				s.postSend(st)
			}
		case receive:
			if s.pending > 0 || st.dst.Size() > s.short {
				s.postPutOff()
				s.postReceive(st)
			} else if s.putOff++; s.putOff == 1 {
				s.firstPutOff = s.next
			}
		case fence:
			if s.putOff > 0 && !s.collect(p) {
				return
			}
			if s.rewriter != nil && s.rewrite() {
				continue
			}
			if s.pending > 0 {
				s.park()
				return
			}
			s.started = 0
		case copyData:
			s.copy(st)
		case reduce:
			if st.op.IsUser() && s.engine.InBackground() {
				s.postPutOff()
				s.engine.Postpone(s)
				return
			}
			st.op.Apply(st.src, st.dst)
		case call:
			s.postPutOff()
			s.fail(st.call())
		}
	}
	switch {
	case s.putOff > 0 && !s.collect(p):
	case s.pending > 0:
		s.park()
	default:
		if mismatch := s.Check.End(); mismatch != nil {
			s.err = mismatch
		}
		s.running = false
		if s.uncount(); s.OnDone != nil {
			s.OnDone.ScheduleDone()
		}
	}
}

func (s *Schedule) address(st *step, tag int32) p2p.Address {
	return p2p.Address{Context: s.context, Channel: st.channel, Rank: st.rank, Tag: tag}
}

func (s *Schedule) stamp() *p2p.Stamp {
	if s.Check.Call == 0 {
		return nil
	}
	return &s.Check.Stamp
}

// collect takes the messages of the receives that were put off, or posts those. It reports false if it lingers.
func (s *Schedule) collect(p patience) bool {
	for v := &s.view; s.pending == 0; s.firstPutOff++ {
		st := &s.steps[s.firstPutOff]
		if st.action != receive {
			continue
		}
		var found bool
		if from := s.address(st, s.tags.Receive); p == spinning {
			found = s.engine.Await(v, from)
		} else {
			found = s.engine.Peek(v, from)
		}
		if !found && p == lingering {
			s.lingering = true
			s.count()
			s.engine.Defer(s)
			return false
		}
		if !found || int64(len(v.Data)) != st.dst.Size() || v.Tag != s.tags.Send || !s.Check.Expects(v.Stamp) {
			break
		}
		if len(v.Data) > 0 {
			v.Unpack(st.dst)
		}
		s.engine.Consume(v)
		if s.putOff--; s.putOff == 0 {
			return true
		}
	}
	s.postPutOff()
	return true
}

func (s *Schedule) copy(st *step) {
	room, size := st.dst.Size(), st.src.Size()
	if room != size || s.Check.Thorough() {
		if s.Check.Copied(st.dst, st.src); size > room {
			s.truncated(s.context.Rank, room, size-room)
		}
	}
	datatype.Copy(st.dst, st.src)
}

func (s *Schedule) park() {
	s.parked = true
	s.count()
}

func (s *Schedule) count() {
	if !s.counted {
		s.counted = true
		s.engine.BeginOperation()
	}
}

func (s *Schedule) uncount() {
	if s.counted {
		s.counted = false
		s.engine.EndOperation()
	}
}

func (s *Schedule) postPutOff() {
	for ; s.putOff > 0; s.firstPutOff++ {
		if st := &s.steps[s.firstPutOff]; st.action == receive {
			s.putOff--
			s.postReceive(st)
		}
	}
}

func (s *Schedule) postSend(st *step) {
	r := s.request(st, st.src, s.tags.Send)
	r.Fresh, r.Mutual = s.combines, st.mutual
	s.Check.Mark(&r.Request)
	s.engine.Send(&r.Request)
}

func (s *Schedule) postReceive(st *step) {
	r := s.request(st, st.dst, s.tags.Receive)
	if r.Stamp.Call = 0; st.op != nil {
		r.combineWith(st.op, st.src)
	}
	s.engine.Receive(&r.Request)
}

func (s *Schedule) request(st *step, buffer datatype.Buffer, tag int32) *transfer {
	if s.started == len(s.requests) {
		s.requests = append(s.requests, &transfer{Request: p2p.Request{Watcher: s}})
	}
	r := s.requests[s.started]
	s.started++
	s.pending++
	r.Address, r.Buffer, r.Sink = s.address(st, tag), buffer, nil
	return r
}

// RequestDone implements p2p.Watcher.
func (s *Schedule) RequestDone(r *p2p.Request) {
	if r.Stamp.Call == 0 && !r.Status.Cancelled {
		s.Check.Received(r)
	}
	if r.Status.Dropped > 0 {
		s.truncated(r.Rank, r.Status.Bytes, r.Status.Dropped)
	}
	if s.pending--; s.pending == 0 && s.parked {
		s.parked = false
		s.engine.Defer(s)
	}
}

func (s *Schedule) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *Schedule) truncated(rank int32, expected, extra int64) {
	if !s.Check.Tolerates() {
		s.fail(errs.New(std.ERR_TRUNCATE, "rank %d sent %d bytes where this rank expects %d: the counts or datatypes do not agree", rank, expected+extra, expected))
	}
}
