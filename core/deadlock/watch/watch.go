// Package watch joins core/deadlock to an engine. It turns the engine's long waits and counts of frames into
// this rank's statement, carries the detector's messages, and keeps its timers.
package watch

import (
	"slices"
	"time"

	"dunlin/core/deadlock"
	"dunlin/core/p2p"
	"dunlin/core/site"
	"dunlin/core/wire"
)

// Config is what a watcher needs from its process.
type Config struct {
	Rank, Size deadlock.Rank
	// Pace is the unit of the detector's times.
	Pace time.Duration
	// Label names a context's communicator or window.
	Label func(*p2p.Context) string
	// Stalled learns of each wait that has lasted long enough to be a deadlock.
	Stalled func()
	// Complete adds what the process knows to the statement of a rank with that many waiting threads,
	// or reports false if there is to be no statement.
	Complete func(s *deadlock.Statement, threads int) bool
	// Found gets each finding that this rank is to report.
	Found func(*deadlock.Finding)
}

type watcher struct {
	Config
	engine   *p2p.Engine
	detector *deadlock.Detector
	waits    []*wait
	serial   uint64 // counts the beginnings and ends of long waits
	timers   uint64 // as in the last p2p.Snapshot

	// Only a wait's own thread can state its needs, and a statement must have those of all waits for one state
	// of the engine. A round collects them. The version is a sum of counters, so it changes with that state.
	version  uint64
	missing  int       // waits that have yet to state their needs
	roundEnd time.Time // no other round begins before then, unless this one leads to a statement
}

// A wait is one thread's long wait.
type wait struct {
	*p2p.LongWait
	watcher *watcher
	call    deadlock.Wait
	caller  uintptr // until call has its site

	needs   *needs // as last stated, or nil
	version uint64 // for which they were
	missing bool   // from this round

	draft *deadlock.Statement // from WantsNeeds until Idle
}

// Start has an engine's waits take part in the search for deadlock, if they state their needs.
func Start(engine *p2p.Engine, config Config) {
	w := &watcher{Config: config, engine: engine}
	w.detector = deadlock.New(w.Rank, w.Size, w.Pace, w.send)
	o := &engine.Observer
	o.LongWait, o.LongWaitAfter, o.Control[wire.TopicDeadlock] = w.begin, deadlock.LongWait*w.Pace, w.receive
}

func (w *watcher) send(to deadlock.Rank, data []byte) {
	w.engine.SendControl(to, wire.TopicDeadlock, data)
	w.engine.Flush(false)
}

func (w *watcher) receive(from deadlock.Rank, data []byte) {
	if w.detector.Receive(from, data); w.detector.MustBuffer() {
		w.engine.BufferAll()
	}
	w.engine.Notify()
}

func (w *watcher) report(f *deadlock.Finding) {
	if f != nil {
		w.Found(f)
	}
}

func (w *watcher) begin(long *p2p.LongWait) p2p.WaitObserver {
	w.Stalled()
	// There is no call where a process with sessions leaves its job.
	l := &wait{LongWait: long, watcher: w, call: deadlock.Wait{Name: "exit", Call: "exit"}}
	if call := w.engine.Calling(); call != nil {
		l.call, l.caller = deadlock.Wait{Name: call.Name(), Call: call.Text()}, call.Caller()
	}
	w.waits = append(w.waits, l)
	w.serial++
	return l
}

// End implements p2p.WaitObserver.
func (l *wait) End() {
	w := l.watcher
	w.waits = slices.DeleteFunc(w.waits, func(other *wait) bool { return other == l })
	w.serial++
	w.report(w.detector.Stop())
}

// WantsNeeds implements p2p.WaitObserver. It drafts a statement if the detector has work,
// and nothing can happen on this rank without a frame coming.
func (l *wait) WantsNeeds() *p2p.Needs {
	w, now := l.watcher, time.Now()
	if !w.detector.Due(now) {
		return nil
	}
	state, inRound := w.engine.Snapshot(), now.Before(w.roundEnd)
	timed := state.Timers != w.timers
	if w.timers = state.Timers; timed || state.Active || inRound && !l.missing {
		return nil
	}
	s := &deadlock.Statement{Rank: w.Rank, Serial: w.serial, Withholds: state.Withholds}
	if version := w.serial + state.Completions + w.countFrames(s); !inRound {
		w.beginRound(version, now)
	} else if version != w.version {
		return nil
	}
	l.draft, l.needs, l.version, l.missing = s, newNeeds(w), w.version, false
	return &l.needs.Needs
}

// Idle implements p2p.WaitObserver.
func (l *wait) Idle(follower bool) {
	w, now, s := l.watcher, time.Now(), l.draft
	if l.draft = nil; s != nil && w.finish(s) {
		w.report(w.detector.Step(now, s))
		follower = false // it has moved the timers, which the thread that keeps them does not know
	}
	if w.detector.MustBuffer() && w.engine.BufferAll() {
		w.engine.WakeWithin(time.Microsecond) // for the next poll
		return
	}
	switch next := w.detector.Next(now); {
	case follower:
	case w.detector.Due(now) && (next > 0 || now.Before(w.roundEnd)):
		w.engine.WakeWithin(w.Pace)
	case next > 0:
		w.engine.WakeWithin(next)
	}
}

// beginRound wakes the waits whose needs may be out of date. Those of a wait that has slept
// through no event and no frame are not.
func (w *watcher) beginRound(version uint64, now time.Time) {
	const threadsPerPace = 256 // so that rounds that fail take a bounded share of the time
	if w.version, w.missing = version, 0; len(w.waits) > 1 {
		w.roundEnd = now.Add(w.Pace + w.Pace*time.Duration(len(w.waits))/threadsPerPace)
	}
	for _, l := range w.waits {
		if l.missing = !l.Subscribed() || l.version != version; l.missing {
			w.missing++
			l.Wake()
		}
	}
}

// finish reports whether a draft has become the rank's statement. That of the last wait in a round does.
func (w *watcher) finish(s *deadlock.Statement) bool {
	if w.missing--; w.missing > 0 || !w.Complete(s, len(w.waits)) {
		return false
	}
	w.addWaits(s)
	s.Background, w.roundEnd = w.backgroundPeers(), time.Time{}
	return true
}

// countFrames puts the counts in a statement, and returns their sum.
func (w *watcher) countFrames(s *deadlock.Statement) (sum uint64) {
	s.Sent, s.Handled = map[deadlock.Rank]uint32{}, map[deadlock.Rank]uint32{}
	for p := range w.engine.Peers {
		if p.Backlog {
			p.Sent += deadlock.Backlog
		}
		if p.Sent != 0 || p.Handled != 0 {
			s.Sent[p.Peer], s.Handled[p.Peer] = p.Sent, p.Handled
		}
		sum += uint64(p.Sent) + uint64(p.Handled)
	}
	return sum
}

// backgroundPeers returns the peers of all unfinished messages that are not the program's own.
func (w *watcher) backgroundPeers() deadlock.Ranks {
	var ranks []deadlock.Rank
	for a := range w.engine.Unfinished {
		if isInternal(a) {
			ranks = slices.AppendSeq(ranks, ranksOf(a).All())
		}
	}
	return deadlock.RanksOf(ranks...)
}

// addWaits puts the waits in a statement, and their hints before any that it has.
func (w *watcher) addWaits(s *deadlock.Statement) {
	w.findSites()
	var hints []string
	for _, l := range w.waits {
		wait := l.call
		if wait.Needs, wait.Any = l.needs.result(); !s.Add(wait) || len(hints) >= mostHints {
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
