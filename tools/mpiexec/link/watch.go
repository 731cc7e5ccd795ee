package link

import (
	"errors"
	"fmt"
	"time"
)

// ErrSilent reports a host that is taken for dead.
var ErrSilent = errors.New("no answer")

// ErrUnheard reports that the other end has taken this host for dead. After an outage, TCP's backoff can
// keep one direction silent long after the other works again.
var ErrUnheard = errors.New("the other end has heard nothing")

// farewell is the payload that tells it so. No message is this short.
const farewell = "\x00"

// tickMin leaves TCP the time to find, between ticks, that a heartbeat has not been acknowledged.
const tickMin = 250 * time.Millisecond

// Watch fails the link when the other host has given no answer for limit, unless that is 0.
//
// Both ends send heartbeats. When those stop, the process at the other end may merely be stopped or
// starved, so the watch asks this host's kernel whether the other's still acknowledges ours.
func (l *Link[M]) Watch(limit time.Duration) {
	if limit > 0 {
		go l.watch(limit)
	}
}

// Excuse says whether the other end has announced that it stops, which matters if the Path is unknown.
func (l *Link[M]) Excuse(stopped bool) { l.excused.Store(stopped) }

func (l *Link[M]) watch(limit time.Duration) {
	tick := max(limit/20, tickMin)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	// Silence is counted in ticks, so that the time for which this process is stopped does not count.
	for silence := time.Duration(0); silence+tick < limit; {
		select {
		case <-l.ended:
			return
		case <-ticker.C:
		}
		silence += tick
		if l.heard.Swap(false) || l.delivering.Load() || silence > tick && l.vouchedFor() {
			silence = 0
		}
		l.enqueue(func() { l.queue = appendFrame(l.queue, nil) })
	}
	l.enqueue(func() { l.queue = appendFrame(l.queue, []byte(farewell)) })
	select {
	case <-l.Flushed():
	case <-time.After(tickMin):
	}
	l.fail(fmt.Errorf("%w for %g s", ErrSilent, limit.Seconds()))
}

func (l *Link[M]) vouchedFor() bool {
	if answered, known := l.stream.Path.answered(); known {
		return answered
	}
	return l.excused.Load()
}
