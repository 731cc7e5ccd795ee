package service

import (
	"container/heap"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

// A Timer runs a handler on the thread. It can be set again and again without allocating.
type Timer struct {
	Handler func()

	limit limit.Limit // expired, unless Limit has set the timer
	due   time.Time
	place int // in the clock's heap, from 1; 0 while the timer is not set
}

// Pending reports whether the timer is set.
func (timer *Timer) Pending() bool { return timer.place != 0 }

// A clock keeps a timerfd set for the first of its timers.
type clock struct {
	timerfd int
	timers  timers
}

func (c *clock) openClock() (err error) {
	c.timerfd, err = Own(unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK))
	return os.NewSyscallError("timerfd_create", err)
}

// Within makes the timer expire after delay, unless it is set to do so earlier.
func (c *clock) Within(delay time.Duration, timer *Timer) {
	due := time.Now().Add(delay)
	switch {
	case !timer.Pending():
		timer.due = due
		heap.Push(&c.timers, timer)
	case due.Before(timer.due):
		timer.due = due
		heap.Fix(&c.timers, timer.place-1)
	default:
		return
	}
	if c.timers[0] == timer {
		c.wind()
	}
}

// Limit makes the timer expire once the process has run for length, unless it is set already.
// It is for giving up on something, which the time that a job was suspended must not bring about.
func (c *clock) Limit(length time.Duration, timer *Timer) {
	if !timer.Pending() {
		timer.limit = limit.New(length)
		c.Within(timer.limit.Next(), timer)
	}
}

// Left returns what remains of a Limit.
func (timer *Timer) Left() time.Duration { return timer.limit.Left() }

// After runs handler once, when the process has run for delay.
func (c *clock) After(delay time.Duration, handler func()) { c.Limit(delay, &Timer{Handler: handler}) }

// Cancel unsets a timer.
func (c *clock) Cancel(timer *Timer) {
	if timer.limit = (limit.Limit{}); timer.Pending() {
		heap.Remove(&c.timers, timer.place-1)
	}
}

// wind also clears the timerfd's last expiry.
func (c *clock) wind() {
	var setting unix.ItimerSpec
	if len(c.timers) > 0 {
		setting.Value = unix.NsecToTimespec(max(int64(time.Until(c.timers[0].due)), 1))
	}
	_ = unix.TimerfdSettime(c.timerfd, 0, &setting, nil) // it fails only if the descriptor is gone
}

func (c *clock) expire() {
	for now := time.Now(); len(c.timers) > 0 && !c.timers[0].due.After(now); {
		timer := heap.Pop(&c.timers).(*Timer)
		if next := timer.limit.Next(); next > 0 {
			c.Within(next, timer)
		} else {
			timer.Handler()
		}
	}
	c.wind()
}

// timers implements heap.Interface.
type timers []*Timer

func (h timers) Len() int           { return len(h) }
func (h timers) Less(i, j int) bool { return h[i].due.Before(h[j].due) }

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(timer any) {
	*h = append(*h, timer.(*Timer))
	timer.(*Timer).place = len(*h)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	timer := (*h)[last]
	(*h)[last], timer.place = nil, 0
	*h = (*h)[:last]
	return timer
}
