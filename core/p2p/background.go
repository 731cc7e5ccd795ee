package p2p

import (
	"sync/atomic"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/progress"
)

// The engine's progress thread polls while the program does not. It shares a core with the program, and a sender
// that has to wake it pays a system call. So it wakes on a timer, every 1 to 8 ms. If the program has polled since
// the last time, the thread leaves the lock alone. Otherwise it polls. If the program has made no call at all,
// the thread then sleeps on the fabric's Wakeup until a frame comes.
//
// It waits for the engine's lock and runs tasks of any length, so it is not the thread that serves the networks.
const (
	shortestPause = 250 * time.Microsecond // after it has been of use
	servingPause  = time.Millisecond       // at most, while other ranks depend on it
	longestPause  = 8 * time.Millisecond
	// linger is how long it polls for the next frame of an exchange.
	linger = 30 * time.Microsecond
)

type progressThread struct {
	*Engine
	client   *progress.Client
	timer    progress.Timer
	pause    time.Duration
	stopping atomic.Bool

	seenPolls     uint64
	seenShortcuts uint32
	missedPolls   int // times that it has woken since it last saw a poll
}

// StartProgressThread starts that thread, if it is not running. After a panic there, fail should end the process.
func (e *Engine) StartProgressThread(fail func(error)) {
	if e.progressThread != nil {
		return
	}
	t := &progressThread{Engine: e, client: progress.New(fail).NewClient(), pause: shortestPause, seenPolls: e.polls}
	e.progressThread, t.timer.Handler = t, t.onTimer
	t.client.Lock()
	defer t.client.Unlock()
	t.client.Within(t.pause, &t.timer)
}

// StopProgressThread returns once that thread has ended. It releases the lock meanwhile.
func (e *Engine) StopProgressThread() {
	if t := e.progressThread; t != nil {
		t.stopping.Store(true) // it looks at this under the lock
		e.fabric.Wakeup().Wake()
		e.Unlocked(t.client.Stop)
	}
}

// Serve adds to the count of things that other ranks may ask for at any time.
func (e *Engine) Serve(change int) { e.served += change }

// InBackground reports whether the progress thread is the one making progress.
func (e *Engine) InBackground() bool { return e.background }

// Postpone leaves a task that runs the program's code to one of the program's threads.
func (e *Engine) Postpone(t Task) { e.postponed = append(e.postponed, t) }

func (t *progressThread) onTimer() {
	away := t.programAway()
	limit := longestPause
	// On a crowded host, waking takes the processor from a rank that has work.
	if t.needed() && (away || t.config.WaitPolicy.Spin > 0) {
		limit = servingPause
	}
	t.pause = min(2*t.pause, limit)
	if away && t.standIn() {
		t.pause = shortestPause
	}
	t.client.Within(t.pause, &t.timer)
}

// needed reports whether another rank may be waiting for this one. Like programAway and programPolled it may
// run without the lock, since a stale answer only changes when the thread wakes next.
//
//go:norace
func (t *progressThread) needed() bool { return t.served > 0 || t.busy > 0 || t.posted > 0 }

// programAway reports whether the program has left frames unread. A call that takes a shortcut reads only one ring.
//
//go:norace
func (t *progressThread) programAway() bool {
	seen := t.seenShortcuts
	t.seenShortcuts = t.shortcuts
	return !t.programPolled() && (t.seenShortcuts == seen || t.needed())
}

// programPolled reports whether the program has polled since the last call, or will once it has a processor.
//
//go:norace
func (t *progressThread) programPolled() bool {
	const mostMissed = 4 // a signal handler may never return to the thread that yielded
	seen := t.seenPolls
	if t.seenPolls = t.polls; t.seenPolls != seen {
		t.missedPolls = 0
		return true
	}
	t.missedPolls++
	return t.yielders > 0 && t.missedPolls <= mostMissed
}

func (t *progressThread) lock() {
	t.shared.Lock.Lock()
	*t.config.Calling = nil
}

// standIn makes progress until the program is back, and reports whether that was of use.
func (t *progressThread) standIn() (useful bool) {
	t.lock()
	defer t.shared.Lock.Unlock()
	var settled uint32
	for !t.stopping.Load() {
		if t.programPolled() && t.sleepers == 0 {
			break
		}
		wakeup := t.fabric.Wakeup()
		if t.sleepers == 0 {
			needed := t.needed()
			useful = t.pollWhileBusy() && (needed || t.needed()) || useful
			if t.shared.Lock.Used() || t.shared.Lock.Wanted() {
				break
			}
		} else if settled != 0 && !wakeup.Armed() { // a thread of the program's is waking
			break
		}
		ticket := wakeup.Arm()
		if t.sleepers == 0 && t.pollOnce() || t.stopping.Load() { // a task may have released the lock
			continue
		}
		timeout := time.Hour
		if ticket != settled {
			timeout, settled = fabric.Settle, ticket
		}
		timeout = t.untilAlarm(timeout)
		t.deep++
		t.shared.Lock.Unlock()
		wakeup.Sleep(ticket, timeout)
		t.lock()
		t.deep--
	}
	return useful
}

// pollWhileBusy polls for as long as frames keep coming and the program stays away.
func (t *progressThread) pollWhileBusy() (worked bool) {
	const least = 8 // polls, or a program that is always asking for the lock would starve its peers
	for polls, last := 0, time.Now(); polls < least || !t.shared.Lock.Wanted(); polls++ {
		if t.pollOnce() {
			worked, last = true, time.Now()
		} else if !worked || !t.needed() || t.config.WaitPolicy.Spin == 0 || time.Since(last) > linger {
			break
		}
	}
	return worked
}

func (t *progressThread) pollOnce() bool {
	t.background = true
	worked := t.Progress()
	t.background = false
	return worked
}
