package p2p

import (
	"slices"
	"time"

	"dunlin/core/deadlock"
	"dunlin/core/site"
	"dunlin/fabric"
)

// A Watch is what the engine needs from its process to look for deadlock.
type Watch struct {
	Rank, Size fabric.Peer
	Pace       time.Duration
	// Label names a context's communicator or window.
	Label func(*Context) string
	// Sign completes the statement of a rank with that many waiting threads, or refuses to make one.
	Sign  func(s *deadlock.Statement, threads int) bool
	Found func(*deadlock.Finding)
}

type watcher struct {
	Watch
	inquiry *deadlock.Inquiry
	waits   []*longWait
	serial  uint64
	timed   bool // since the last look, something has said that it will happen by itself

	// A statement needs an account from every long wait, all at one stamp. A round collects them.
	stamp    uint64
	owed     int       // accounts
	roundEnd time.Time // no other round begins before then, unless this one leads to a statement
}

// A longWait is a thread's account of its wait, which only that thread can give.
type longWait struct {
	needs   *Needs // nil if it has none
	stamp   uint64
	owes    bool     // an account, in this round
	sleeper *sleeper // or nil
	caller  uintptr  // until call has its site
	call    deadlock.Wait
}

// A vigil follows one wait.
type vigil struct {
	since time.Time
	long  *longWait
}

// WatchForDeadlock makes the waits that state their needs take part in proofs.
func (e *Engine) WatchForDeadlock(w Watch) {
	e.watch = &watcher{Watch: w, inquiry: deadlock.New(w.Rank, w.Size, w.Pace, e.sendNote)}
}

// ExpectChange is WakeWithin for a wait that will then end by itself, and so is no deadlock.
func (e *Engine) ExpectChange(delay time.Duration) {
	if e.WakeWithin(delay); e.watch != nil {
		e.watch.timed = true
	}
}

// CountOutsideWork adds to the count of things that end by themselves, such as a write to a file.
// While there are any, this rank is in no deadlock.
func (e *Engine) CountOutsideWork(change int) { e.loans += change }

// keepVigil runs when a Progress has found nothing to do and the wait is not over.
// A follower leaves the inquiry's timers to the thread that leads, unless it has just moved them.
func (e *Engine) keepVigil(v *vigil, describe func(*Needs), leads bool) {
	w := e.watch
	if w == nil || describe == nil {
		return
	}
	now := time.Now()
	if v.since.IsZero() {
		v.since = now
	}
	if v.long == nil {
		if left := deadlock.Patience*w.Pace - now.Sub(v.since); left > 0 {
			e.WakeWithin(left)
			return
		}
		if e.Inspector != nil {
			e.Inspector.Stalled()
		}
		v.long = newLongWait(e.Calling())
		w.waits = append(w.waits, v.long)
		w.serial++
	}
	if w.inquiry.Due(now) {
		if own := e.state(v.long, describe, now); own != nil {
			e.report(w.inquiry.Look(now, own))
			leads = true
		}
		if w.inquiry.MustBuffer() && e.room < endlessRoom && e.config.Budget > 0 {
			e.bufferUpTo(endlessRoom)
			e.WakeWithin(time.Microsecond) // for the next Progress
			return
		}
	}
	switch next := w.inquiry.Next(now); {
	case !leads:
	case w.inquiry.Due(now) && (next > 0 || now.Before(w.roundEnd)):
		e.WakeWithin(w.Pace)
	case next > 0:
		e.WakeWithin(next)
	}
}

func (e *Engine) endVigil(v *vigil) {
	w := e.watch
	w.waits = slices.DeleteFunc(w.waits, func(l *longWait) bool { return l == v.long })
	w.serial++
	e.report(w.inquiry.Rest())
}

func (e *Engine) report(f *deadlock.Finding) {
	if f != nil {
		e.watch.Found(f)
	}
}

func newLongWait(call site.Call) *longWait {
	if call == nil {
		return &longWait{call: deadlock.Wait{Name: "exit", Call: "exit"}} // where a process with sessions leaves its job
	}
	return &longWait{call: deadlock.Wait{Name: call.Name(), Call: call.Text()}, caller: call.Caller()}
}

// state returns this rank's statement, or nil if something may happen here without a frame coming.
func (e *Engine) state(own *longWait, describe func(*Needs), now time.Time) *deadlock.Statement {
	w := e.watch
	timed := w.timed
	if w.timed = false; timed || e.loans > 0 || len(e.tasks)+len(e.postponed) > 0 {
		return nil
	}
	inRound := now.Before(w.roundEnd)
	if inRound && !own.owes {
		return nil
	}
	s := &deadlock.Statement{Rank: w.Rank, Serial: w.serial, Withholds: e.withholds()}
	if stamp := w.serial + e.ends + e.countFrames(s); !inRound {
		e.beginRound(stamp, now)
	} else if stamp != w.stamp {
		return nil
	}
	own.needs, own.stamp, own.owes = &Needs{engine: e}, w.stamp, false
	describe(own.needs)
	if w.owed--; w.owed > 0 {
		return nil // the last thread to give its account makes the statement
	}
	if !w.Sign(s, len(w.waits)) {
		return nil
	}
	w.addWaits(s)
	s.Background, w.roundEnd = e.backgroundPeers(), time.Time{}
	return s
}

// addWaits puts the accounts in a statement, and their hints before any that it has.
func (w *watcher) addWaits(s *deadlock.Statement) {
	w.findSites()
	var hints []string
	for _, l := range w.waits {
		wait := l.call
		wait.Needs = l.needs.list()
		if wait.Any = l.needs.Any; !s.Add(wait) || len(hints) >= mostHints {
			continue
		}
		for _, hint := range l.needs.allHints() {
			if !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	s.Hints = append(hints, s.Hints...)
}

// findSites reads the memory map once at most, since each thread's stack makes that longer.
func (w *watcher) findSites() {
	var code site.Map
	sites := map[uintptr]site.Site{}
	for _, l := range w.waits {
		if l.caller == 0 {
			continue
		}
		if len(sites) == 0 {
			code = site.OwnMap()
		}
		if _, known := sites[l.caller]; !known {
			sites[l.caller] = code.Caller(l.caller)
		}
		l.call.Site, l.caller = sites[l.caller], 0
	}
}

// beginRound wakes the long waits whose accounts may be out of date. That of a wait that has slept
// through no event and no frame is not.
func (e *Engine) beginRound(stamp uint64, now time.Time) {
	const threadsPerPace = 256 // so that rounds that fail take a bounded share of the time
	w := e.watch
	if w.stamp, w.owed = stamp, 0; len(w.waits) > 1 {
		w.roundEnd = now.Add(w.Pace + w.Pace*time.Duration(len(w.waits))/threadsPerPace)
	}
	for _, l := range w.waits {
		subscribed := l.sleeper != nil && l.sleeper.subscribed
		if l.owes = !subscribed || l.stamp != stamp; l.owes {
			if w.owed++; subscribed {
				e.disturb(l.sleeper)
			}
		}
	}
	if e.unsubscribed > 0 {
		e.Notify()
	}
}

// countFrames returns the sum of the counts.
func (e *Engine) countFrames(s *deadlock.Statement) (sum uint64) {
	s.Sent, s.Handled = map[deadlock.Rank]uint32{}, map[deadlock.Rank]uint32{}
	for _, p := range e.peers {
		if p == nil {
			continue
		}
		sent := p.sent
		if p.outbox.first != nil || p.granted.first != nil || slices.ContainsFunc(p.controls[p.controlsSent:], control.counts) {
			sent += deadlock.Backlog
		}
		if sent != 0 || p.handled != 0 {
			s.Sent[p.id], s.Handled[p.id] = sent, p.handled
		}
		sum += uint64(sent) + uint64(p.handled)
	}
	return sum
}

// backgroundPeers returns the peers of all unfinished messages that are not the program's own.
func (e *Engine) backgroundPeers() deadlock.Ranks {
	var ranks []deadlock.Rank
	for r := range e.unfinished {
		if r.internal() {
			ranks = slices.AppendSeq(ranks, r.partners().All())
		}
	}
	return deadlock.RanksOf(ranks...)
}

// unfinished yields every request that has started and is not done, except those on loan.
func (e *Engine) unfinished(yield func(*Request) bool) {
	var requests []*Request
	for _, c := range e.contexts.objects {
		for i := 0; c != nil && i < len(c.queues); i++ {
			if c.queues[i] != nil {
				requests = slices.AppendSeq(requests, c.queues[i].Receives)
			}
		}
	}
	requests = append(requests, e.awaiting.objects...)
	for _, p := range e.peers {
		if p == nil {
			continue
		}
		requests = append(requests, p.filling)
		for _, q := range []queue{p.outbox, p.granted, p.expected} {
			for r := q.first; r != nil; r = r.next {
				requests = append(requests, r)
			}
		}
		for _, c := range p.controls[p.controlsSent:] {
			requests = append(requests, c.completes)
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

// sendNote sends a note of the inquiry in frames that no statement counts.
func (e *Engine) sendNote(to deadlock.Rank, note []byte) {
	p, left := e.connected(to), len(note)
	for part := range slices.Chunk(note, e.maxFrame-dataOffset) {
		left -= len(part)
		h := header{size: int64(left)}
		h.Kind = kindNote
		p.controls = append(p.controls, control{header: h, note: part})
	}
	if !e.flushControls(p) {
		e.block(p)
	}
	e.Flush(false)
}

func (e *Engine) onNote(p *peer, frame []byte) {
	if p.note = append(p.note, frame[dataOffset:]...); headerOf(frame).size > 0 {
		return
	}
	if e.watch != nil {
		if e.watch.inquiry.Hear(p.id, p.note); e.watch.inquiry.MustBuffer() {
			e.bufferUpTo(endlessRoom)
		}
		e.Notify()
	}
	p.note = nil
}
