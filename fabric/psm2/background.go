//go:build cgo

package psm2

import (
	"sync/atomic"
	"time"

	"dunlin/fabric/progress"
)

// The progress thread polls the library while the program sleeps or computes. That answers calls, moves what
// the program has left behind, and wakes a sleeping rank. Its pauses grow while nothing happens, so a sleeper
// wakes late by a fraction of the time that it has waited.
const (
	shortestPause = 50 * time.Microsecond
	sleeperPause  = 2 * time.Millisecond // the longest, while a thread is asleep in MPI
	longestPause  = 8 * time.Millisecond
)

type background struct {
	polls     atomic.Uint32 // by the program
	hurriedAt uint64        // events; under the fabric's lock

	// The rest is under the progress thread's lock.
	timer      progress.Timer
	pause      time.Duration
	seenPolls  uint32
	seenEvents uint64
}

func (f *Fabric) startBackground() {
	f.timer.Handler, f.pause = f.onTimer, sleeperPause
	f.pollSoon()
}

func (f *Fabric) pollSoon() {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	f.Thread.Within(0, &f.timer)
}

// onTimer does not wait for the fabric's lock, which a thread may hold for minutes while it connects.
func (f *Fabric) onTimer() {
	polls, asleep := f.polls.Load(), f.Wakeup().Armed()
	switch {
	case polls != f.seenPolls && !asleep:
		f.pause = min(2*f.pause, longestPause)
	case f.lock.TryLock() && f.pollAndUnlock():
		f.pause = shortestPause
	case asleep:
		f.pause = min(f.pause+f.pause/4, sleeperPause)
	default:
		f.pause = min(f.pause+f.pause/4, longestPause)
	}
	f.seenPolls = polls
	f.Thread.Within(f.pause, &f.timer)
}

// pollAndUnlock reports whether there is traffic. If a peer has to be connected, which would hold up the
// progress thread, another thread takes over the lock and the work.
func (f *Fabric) pollAndUnlock() (busy bool) {
	n := f.turn()
	// A transfer needs many polls on both sides, and none of them tells that it has moved.
	busy, f.seenEvents = f.events != f.seenEvents || f.transfers > 0, f.events
	if !f.anyFromNewPeer(n) || !f.Go(func() { f.reapAndUnlock(n) }) {
		f.reapAndUnlock(n)
	}
	return busy
}

func (f *Fabric) reapAndUnlock(n int) {
	f.wakeIf(f.reap(n))
	f.lock.Unlock()
}

func (f *Fabric) anyFromNewPeer(finished int) bool {
	for i := range finished {
		t, _, context, err := f.endpoint.finished(i)
		if err == nil && f.operations[context-1].link == nil && f.links[t.from()] == nil { // a receive that all peers share
			return true
		}
	}
	return false
}

// aboutToSleep reports, once after any traffic, that a thread will soon depend on the progress thread's polls.
func (f *Fabric) aboutToSleep() bool {
	if f.hurriedAt == f.events || !f.Wakeup().Armed() {
		return false
	}
	f.hurriedAt = f.events
	return true
}
