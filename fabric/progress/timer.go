package progress

import (
	"container/heap"
	"time"

	"dunlin/fabric/sys/limit"
)

// A Timer runs a handler on the thread. It can be set again and again without allocating.
type Timer struct {
	Handler func()

	client *Client
	limit  limit.Limit // expired, unless Limit has set the timer
	due    time.Time
	place  int // in the thread's heap, from 1; 0 while the timer is not set
}

// Pending reports whether the timer is set.
func (timer *Timer) Pending() bool { return timer.place != 0 }

// Left returns what remains of a Limit.
func (timer *Timer) Left() time.Duration { return timer.limit.Left() }

// Within makes the timer expire after delay, unless it is set to do so earlier.
func (c *Client) Within(delay time.Duration, timer *Timer) {
	t, due := c.thread, time.Now().Add(delay)
	switch {
	case c.stopped:
		return
	case !timer.Pending():
		timer.due, timer.client = due, c
		heap.Push(&t.timers, timer)
	case due.Before(timer.due):
		timer.due = due
		heap.Fix(&t.timers, timer.place-1)
	default:
		return
	}
	if t.start(); t.timers[0] == timer && !t.expiring {
		t.run.wakeAfter(delay)
	}
}

// Limit makes the timer expire once the process has run for length, unless it is set already.
// It is for giving up on something, which the time that a job was suspended must not bring about.
func (c *Client) Limit(length time.Duration, timer *Timer) {
	if !timer.Pending() {
		timer.limit = limit.New(length)
		c.Within(timer.limit.Next(), timer)
	}
}

// After runs handler once, when the process has run for delay.
func (c *Client) After(delay time.Duration, handler func()) { c.Limit(delay, &Timer{Handler: handler}) }

// Cancel unsets a timer.
func (c *Client) Cancel(timer *Timer) {
	if timer.limit = (limit.Limit{}); timer.Pending() {
		heap.Remove(&c.thread.timers, timer.place-1)
	}
}

func (t *Thread) untilFirstTimer() time.Duration {
	if len(t.timers) == 0 {
		return 24 * time.Hour
	}
	return max(time.Until(t.timers[0].due), 0)
}

// expire runs the timers that are due, and sets the next wake-up.
func (t *Thread) expire() {
	t.expiring = true
	for now := time.Now(); len(t.timers) > 0 && !t.timers[0].due.After(now); {
		timer := heap.Pop(&t.timers).(*Timer)
		if next := timer.limit.Next(); next > 0 {
			timer.client.Within(next, timer)
		} else {
			timer.Handler()
		}
	}
	if t.expiring = false; t.run != nil {
		t.run.wakeAfter(t.untilFirstTimer())
	}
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
