// Package limit has time limits, and names the resource limits that a process runs into.
//
// A time limit leaves out the time for which the process was suspended, by a signal, a debugger or a
// cgroup's freezer. No clock of the kernel's does. So a limit is checked often, and a long gap between
// two checks counts as a short one.
package limit

import (
	"context"
	"sync"
	"time"
)

const (
	// Step is how long to sleep, at most, between two checks of a Limit. Longer sleeps stretch it.
	Step = 100 * time.Millisecond

	longestGap = 250 * time.Millisecond
)

// A Limit is for a loop that polls. The zero Limit has expired.
type Limit struct {
	left time.Duration
	last time.Time
}

// New starts a limit.
func New(length time.Duration) Limit { return Limit{left: length, last: time.Now()} }

// Left returns the time that remains.
func (l *Limit) Left() time.Duration {
	now := time.Now()
	l.left, l.last = max(l.left-min(now.Sub(l.last), longestGap), 0), now
	return l.left
}

// Expired reports whether no time remains.
func (l *Limit) Expired() bool { return l.Left() == 0 }

// Next returns how long to sleep before the next check.
func (l *Limit) Next() time.Duration { return min(l.Left(), Step) }

// A Timer checks its own limit. It wakes the process at every Step until it expires or is stopped.
type Timer struct {
	C <-chan struct{} // closed when a timer from NewTimer expires

	mutex sync.Mutex
	limit Limit
	timer *time.Timer // nil once it has expired or been stopped
}

// NewTimer returns a timer for a select.
func NewTimer(length time.Duration) *Timer {
	expired := make(chan struct{})
	t := AfterFunc(length, func() { close(expired) })
	t.C = expired
	return t
}

// AfterFunc calls f in a goroutine of its own once the process has run for length.
func AfterFunc(length time.Duration, f func()) *Timer {
	t := &Timer{limit: New(length)}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = time.AfterFunc(t.limit.Next(), func() {
		if t.expire() {
			f()
		}
	})
	return t
}

// expire reports whether the timer expires now. If it still runs, it schedules the next check.
func (t *Timer) expire() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.timer == nil {
		return false
	}
	if next := t.limit.Next(); next > 0 {
		t.timer.Reset(next)
		return false
	}
	t.timer = nil
	return true
}

// Stop reports whether it kept the timer from expiring.
func (t *Timer) Stop() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.timer == nil {
		return false
	}
	t.timer.Stop()
	t.timer = nil
	return true
}

// WithTimeout is like context.WithTimeout, but context.DeadlineExceeded is the context's Cause, not its Err.
func WithTimeout(parent context.Context, length time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	t := AfterFunc(length, func() { cancel(context.DeadlineExceeded) })
	return ctx, func() {
		t.Stop()
		cancel(nil)
	}
}
