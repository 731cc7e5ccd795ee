package p2p

import (
	"time"

	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// A WaitPolicy says how a thread waits: it spins, then offers its processor to others, then sleeps.
type WaitPolicy struct {
	Spin  time.Duration
	Yield time.Duration
	Offer func() // yields the processor
	Sleep func(wakeup *futex.Event, ticket uint32, timeout time.Duration)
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
			if e.config.WaitPolicy.Spin == 0 || e.shared.Lock.Wanted() {
				e.yield()
			}
			break
		}
	}
	return false
}

// Pause comes between the polls of a spin, which has paused turns times so far. It keeps the lock and
// makes no progress. Once it reports false, the caller must go on with WaitFor.
func (e *Engine) Pause(turns int) bool {
	const mostSpins, mostYields = 400, 8 // some microseconds, or a few turns
	switch waitPolicy := &e.config.WaitPolicy; {
	case e.waiters > 0 || e.shared.Lock.Wanted():
		return false
	case waitPolicy.Spin > 0:
		mem.Pause()
		return turns < mostSpins
	case turns < mostYields && waitPolicy.Yield > 0:
		e.yielders++
		waitPolicy.Offer()
		e.yielders--
		return true
	}
	return false
}

// Wait makes progress until done reports true. Other threads get the lock meanwhile.
func (e *Engine) Wait(done func() bool) { e.WaitFor(done, nil) }

// WaitFor is a Wait that the Observer can see, and that other threads' messages do not wake.
// If it lasts, needs says what it is waiting for.
func (e *Engine) WaitFor(done func() bool, needs func(*Needs)) {
	if !done() {
		var v idleWait
		e.waiters++
		e.waits++
		for id := e.waits; ; {
			if !e.poll(id, done, &v, needs) && !e.sleep(id, done, &v, needs) {
				continue
			}
			if e.poller == id {
				e.poller = 0
			}
			if e.asleep == 0 || !e.handOver() || done() {
				break
			}
		}
		if e.waiters--; v.long != nil {
			v.long.observer.End()
		}
	}
	e.Flush(false)
}

// poll makes a wait the poller. It reports whether the wait is over, and otherwise returns when it is
// time to sleep or a newer wait has taken over.
func (e *Engine) poll(id uint64, done func() bool, v *idleWait, needs func(*Needs)) bool {
	const spinsPerClock, yieldsPerClock = 256, 8
	if e.poller = id; e.waiters > 1 {
		e.disarmLeader()
	}
	waitPolicy := &e.config.WaitPolicy
	var idleSince time.Time
	for idle, spinning := 0, waitPolicy.Spin > 0; ; {
		worked := e.Progress()
		if done() {
			return true
		}
		wanted := e.waking > 0 || e.shared.Lock.Wanted() // a woken thread may need this processor
		switch idle++; {
		case worked:
			idle, idleSince, spinning = 0, time.Time{}, waitPolicy.Spin > 0
		case waitPolicy.Spin+waitPolicy.Yield == 0:
			return false
		case idle%yieldsPerClock != 0 || spinning && idle%spinsPerClock != 0:
		case idleSince.IsZero():
			idleSince = time.Now()
		default:
			waited := time.Since(idleSince)
			if waited >= waitPolicy.Spin+waitPolicy.Yield {
				return false
			}
			if spinning = spinning && waited < waitPolicy.Spin && e.waiters == 1; !spinning { // threads may outnumber processors
				e.observeIdle(v, needs, false)
			}
		}
		if wanted || !spinning && !worked {
			e.yield()
			spinning = false
		}
		if e.poller != id {
			if e.poller != 0 {
				return false
			}
			e.poller = id
		}
	}
}

// yield offers the processor and the lock to other threads.
func (e *Engine) yield() {
	e.yielders++
	e.shared.Unlocked(e.config.Calling, e.config.WaitPolicy.Offer)
	e.yielders--
}

// Flush keeps the fabric from holding frames back while the program goes on to other things.
// After a blocking call that did not have to wait, more sends are likely.
func (e *Engine) Flush(moreLikely bool) {
	if e.flushFabric != nil {
		e.flushFabric(moreLikely)
	}
}

// WakeWithin limits the next sleep, for a wait that depends on the time. The wait repeats it before each sleep.
func (e *Engine) WakeWithin(delay time.Duration) { e.alarm = e.untilAlarm(delay) }

// ExpectChange is WakeWithin for a wait that will then end by itself, and so is no deadlock.
func (e *Engine) ExpectChange(delay time.Duration) {
	e.WakeWithin(delay)
	e.timers++
}

// CountOutsideWork adds to the count of things that end by themselves, such as a write to a file.
// While there are any, this rank is in no deadlock.
func (e *Engine) CountOutsideWork(change int) { e.outsideWork += change }

func (e *Engine) untilAlarm(timeout time.Duration) time.Duration {
	if e.alarm != 0 {
		timeout, e.alarm = min(timeout, e.alarm), 0
	}
	return timeout
}

// Notify wakes the threads that sleep on the fabric's Wakeup, after something that they may be waiting for.
func (e *Engine) Notify() {
	if e.sleepers > 0 {
		e.fabric.Wakeup().Wake()
	}
}

// Waker returns a function that any thread may call, without the lock, to have the engine poll.
func (e *Engine) Waker() func() { return e.fabric.Wakeup().Wake }

// Unlocked runs f without the lock. f may take any time, so other waits do not rely on this thread meanwhile.
func (e *Engine) Unlocked(f func()) {
	if e.asleep > 0 && e.leader == nil {
		e.poller = 0
		e.promote()
	}
	e.shared.Unlocked(e.config.Calling, f)
}
