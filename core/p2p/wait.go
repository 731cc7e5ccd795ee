package p2p

import (
	"time"

	"dunlin/fabric"
	"dunlin/fabric/futex"
)

// Patience says how a thread waits: it spins, then offers its processor to others, then sleeps.
type Patience struct {
	Spin  time.Duration
	Yield time.Duration
	Offer func()
	Sleep func(bell *futex.Bell, ticket uint32, timeout time.Duration)
}

// Test makes progress until done reports true or nothing more can be done now, and returns done's answer.
func (e *Engine) Test(done func() bool) bool {
	const rounds = 16 // so that a peer that never stops sending cannot keep the call
	for range rounds {
		worked := e.Progress()
		if done() {
			return true
		}
		if !worked {
			// Programs call this in a loop, while the rank that they wait for may need the processor.
			if e.config.Patience.Spin == 0 || e.shared.Lock.Wanted() {
				e.Unlocked(e.config.Patience.Offer)
			}
			break
		}
	}
	return false
}

// Pause comes between the looks of a short wait, which has paused turns times so far. It keeps the lock and
// makes no progress. Once it reports false, the caller must go on with WaitFor.
func (e *Engine) Pause(turns int) bool {
	const mostSpins, mostYields = 400, 8 // some microseconds, or a few turns
	switch patience := &e.config.Patience; {
	case e.sleepers > 0 || e.shared.Lock.Wanted():
		return false
	case patience.Spin > 0:
		futex.Relax()
		return turns < mostSpins
	case turns < mostYields && patience.Yield > 0:
		patience.Offer()
		return true
	}
	return false
}

// Wait makes progress until done reports true. Other threads get the lock meanwhile.
func (e *Engine) Wait(done func() bool) { e.WaitFor(done, nil) }

// WaitFor is a Wait that can be proved to be deadlocked. If it lasts, needs says what it is waiting for.
func (e *Engine) WaitFor(done func() bool, needs func(*Needs)) {
	var v vigil
	const clockEvery = 64
	patience := &e.config.Patience
	var idleSince time.Time
	idle, spinning := 0, patience.Spin > 0
	for !done() {
		if e.shared.Lock.Wanted() {
			e.Unlocked(patience.Offer)
			spinning = false
		}
		if e.Progress() {
			idle, spinning = 0, patience.Spin > 0
			continue
		}
		if idle++; spinning && idle%clockEvery != 0 || done() {
			continue
		}
		if idle == 1 || idle == clockEvery && spinning || idleSince.IsZero() {
			idleSince = time.Now()
		}
		switch waited := time.Since(idleSince); {
		case spinning && waited < patience.Spin:
		case waited < patience.Spin+patience.Yield:
			spinning = false
			e.keepVigil(&v, needs)
			e.Unlocked(patience.Offer)
		default:
			e.sleep(done, &v, needs)
			idle, spinning = 0, false
		}
	}
	if v.long != nil {
		e.endVigil(&v)
	}
	e.Flush(false)
}

// Flush keeps the fabric from holding frames back while the program goes on to other things.
// After a blocking call that did not have to wait, more sends are likely.
func (e *Engine) Flush(moreLikely bool) {
	if e.batcher != nil {
		e.batcher.Flush(moreLikely)
	}
}

// sleep returns when there has been progress, or done reports true.
func (e *Engine) sleep(done func() bool, v *vigil, needs func(*Needs)) {
	bell := e.fabric.Bell()
	var settled uint32
	for {
		ticket := bell.Arm()
		if e.Progress() || done() {
			return
		}
		e.keepVigil(v, needs)
		timeout := time.Second
		if ticket != settled {
			timeout, settled = fabric.Settle, ticket
		}
		timeout = e.untilAlarm(timeout)
		e.sleepers++
		e.Unlocked(func() { e.config.Patience.Sleep(bell, ticket, timeout) })
		e.sleepers--
	}
}

// WakeWithin limits the next sleep, for something that waits for a time. It says so whenever it is asked.
func (e *Engine) WakeWithin(delay time.Duration) { e.alarm = e.untilAlarm(delay) }

func (e *Engine) untilAlarm(timeout time.Duration) time.Duration {
	if e.alarm != 0 {
		timeout, e.alarm = min(timeout, e.alarm), 0
	}
	return timeout
}

// Notify wakes this process's sleeping threads, after something that they may be waiting for.
func (e *Engine) Notify() {
	if e.sleepers > 0 {
		e.fabric.Bell().Ring()
	}
}

// Waker returns a function that any thread may call, without the lock, to have the engine poll.
func (e *Engine) Waker() func() { return e.fabric.Bell().Ring }

// Unlocked runs f without the lock.
func (e *Engine) Unlocked(f func()) { e.shared.Unlocked(e.config.Calling, f) }
