package sched

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/mem"
)

// state is that of a run.
type state struct {
	next int // step
	view p2p.View

	requests []*transfer // reused after each fence
	started  int         // of those
	pending  int         // of those

	running     bool
	counted     bool // by the engine, as an operation that needs progress
	parked      bool // waiting for pending to reach 0
	deferred    bool // at a receiveShort, until Spin or the next progress
	sizeUnknown bool // a broadcast with a Rewriter has not heard from its root
	probing     bool // for that first message
	err         error
}

// An ifMissing says what a receiveShort does if its message has not come.
type ifMissing uint8

const (
	postNow   ifMissing = iota // posts its receive
	postLater                  // leaves that to the next progress, since the program may wait before then
	spinFirst                  // waits a few microseconds first
)

// Start runs the steps as far as they go now. Progress does the rest.
func (s *Schedule) Start() { s.start(postLater) }

// Perform runs the steps to their end.
func (s *Schedule) Perform() {
	if s.start(spinFirst); s.running {
		s.wait()
	} else {
		s.engine.Flush(true)
	}
}

//go:noinline
func (s *Schedule) wait() { s.engine.WaitFor(s.Done, s.Needs) }

// IsLocal reports whether an earlier run has found only copies, on a communicator with no other rank to compare calls with.
func (s *Schedule) IsLocal() bool { return s.local }

// PerformLocal is Perform for such a schedule, which need not be entered.
func (s *Schedule) PerformLocal() {
	s.engine.ProgressIfDue()
	for i := range s.steps {
		s.steps[i].copyBytes()
	}
}

func (st *step) copyBytes() {
	copy(mem.Bytes(st.dst.Addr, int(st.bytes)), mem.Bytes(st.src.Addr, int(st.bytes)))
}

// Spin goes on with a run that the caller is about to wait for, as far as its messages come within microseconds.
func (s *Schedule) Spin() {
	if s.deferred {
		s.deferred = false
		s.engine.Withdraw(s)
		s.run(spinFirst)
	}
}

// Run implements p2p.Task.
func (s *Schedule) Run() {
	s.deferred = false
	s.count() // so that its end wakes any thread that waits for it
	s.run(postNow)
}

// Done reports whether the run has ended.
func (s *Schedule) Done() bool { return !s.running }

// Err returns the run's first error.
func (s *Schedule) Err() error { return s.err }

func (s *Schedule) start(p ifMissing) {
	if !s.compiled {
		s.compile()
	}
	if s.next, s.started, s.running = 0, 0, true; s.err != nil {
		s.err = nil
	}
	s.sizeUnknown = s.rewriter != nil && s.Check.AllowsLess()
	s.engine.ProgressIfDue()
	if s.Check.Start(); !s.sizeUnknown || s.mayReceive() {
		s.run(p)
	}
}

func (s *Schedule) run(p ifMissing) {
	for ; uint(s.next) < uint(len(s.steps)); s.next++ {
		switch st := &s.steps[s.next]; st.action {
		case sendShort:
			if !st.plain || !s.engine.TrySend(s.address(st, s.tags.Send), mem.Bytes(st.src.Addr, int(st.bytes)), s.signature()) {
				s.sendPacked(st)
			}
		case receiveShort:
			if !s.receiveShort(st, p) {
				return
			}
		case copyBytes:
			st.copyBytes()
		case reduceShort:
			if st.isFloat {
				fpmode.Default()
			}
			st.loop(st.src.Addr, st.dst.Addr, int(st.dst.Count))
		case fence:
			if s.started != 0 && !s.passFence() {
				return
			}
		default:
			if !s.runOther(st) {
				return
			}
		}
	}
	if s.pending > 0 {
		s.park()
		return
	}
	if mismatch := s.Check.End(); mismatch != nil {
		s.err = mismatch
	}
	s.running = false
	if s.uncount(); s.OnDone != nil {
		s.OnDone.ScheduleDone()
	}
}

// runOther runs a step that has no short form, and reports whether the run can go on.
func (s *Schedule) runOther(st *step) bool {
	switch st.action {
	case send:
		s.postSend(st)
	case receive:
		s.postReceive(st)
	case copyData:
		s.copy(st)
	case reduce:
		if st.op.IsUser() && s.engine.InBackground() {
			s.engine.Postpone(s)
			return false
		}
		st.op.Apply(st.src, st.dst)
	default:
		s.fail(st.call())
	}
	return true
}

func (s *Schedule) passFence() bool {
	switch {
	case s.sizeUnknown && s.rewrite():
	case s.pending > 0:
		s.park()
		return false
	default:
		s.started = 0
	}
	return true
}

func (s *Schedule) address(st *step, tag int32) p2p.Address {
	return p2p.Address{Context: s.context, Channel: p2p.Channel(st.channel), Rank: st.rank, Tag: tag}
}

func (s *Schedule) signature() *wire.Signature {
	if s.Check.Call == 0 {
		return nil
	}
	return &s.Check.Signature
}

func (s *Schedule) sendPacked(st *step) {
	if st.plain || !s.engine.TrySendBuffer(s.address(st, s.tags.Send), st.src, s.signature()) {
		s.postSend(st)
	}
}

// receiveShort receives a message where it lies if it is just as expected, and otherwise posts the receive.
// It reports false if it leaves the step for later.
func (s *Schedule) receiveShort(st *step, p ifMissing) bool {
	v, found := &s.view, false
	switch {
	case s.pending > 0: // it may have to come after one of those
	case p == spinFirst:
		found = s.engine.Await(v, s.address(st, s.tags.Receive))
	default:
		// The answer to a send is unlikely to be here yet, and to look would take its cache line from the peer that is about to write it.
		answer := p == postLater && s.next > 0 && s.steps[0].action == sendShort
		if found = !answer && s.engine.Peek(v, s.address(st, s.tags.Receive)); !found && p == postLater {
			s.deferred = true
			s.engine.Defer(s)
			return false
		}
	}
	if !found || len(v.Data) != int(st.bytes) || v.Tag != s.tags.Send || !s.Check.Expects(v.Signature) {
		s.postReceive(st)
		return true
	}
	if st.plain {
		v.CopyTo(mem.Bytes(st.dst.Addr, len(v.Data)))
	} else {
		v.Unpack(st.dst)
	}
	s.sizeUnknown = false
	s.engine.Consume(v)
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

func (s *Schedule) postSend(st *step) {
	r := s.request(st, st.src, s.tags.Send)
	r.Fresh, r.Mutual = s.combines, st.mutual
	s.Check.Mark(&r.Request)
	s.engine.Send(&r.Request)
}

func (s *Schedule) postReceive(st *step) {
	r := s.request(st, st.dst, s.tags.Receive)
	if r.Signature.Call = 0; st.op != nil {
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
	if r.Signature.Call == 0 && !r.Status.Cancelled {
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
