package link

import (
	"errors"
	"fmt"
	"time"
)

// ErrSilent reports a host that is taken for dead.
var ErrSilent = errors.New("no answer")

// ErrPeerTimedOut reports that the other end has taken this host for dead. After an outage, TCP's backoff can
// keep one direction silent long after the other works again.
var ErrPeerTimedOut = errors.New("the other end has heard nothing")

// timeoutNotice is the payload that tells it so. No message is this short.
const timeoutNotice = "\x00"

// tickMin leaves TCP the time to find, between ticks, that a heartbeat has not been acknowledged.
const tickMin = 250 * time.Millisecond

// StartHeartbeats makes the link fail when the other host has given no answer for limit, unless that is 0.
//
// Both ends send heartbeats. When those stop, the process at the other end may merely be stopped or
// starved, so the link asks the kernel whether the other host still acknowledges its TCP segments.
func (l *Link[M]) StartHeartbeats(limit time.Duration) {
	if limit > 0 {
		go l.heartbeat(limit)
	}
}

// SetPeerStopped says whether the other end has announced that it stops, which matters if the TCPConn is unknown.
func (l *Link[M]) SetPeerStopped(stopped bool) { l.peerStopped.Store(stopped) }

func (l *Link[M]) heartbeat(limit time.Duration) {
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
		if l.received.Swap(false) || l.delivering.Load() || silence > tick && l.peerIsAlive() {
			silence = 0
		}
		l.enqueue(func() { l.queue = appendFrame(l.queue, nil) })
	}
	l.enqueue(func() { l.queue = appendFrame(l.queue, []byte(timeoutNotice)) })
	select {
	case <-l.Flushed():
	case <-time.After(tickMin):
	}
	l.fail(fmt.Errorf("%w for %g s", ErrSilent, limit.Seconds()))
}

func (l *Link[M]) peerIsAlive() bool {
	if acknowledged, known := l.stream.TCPConn.acknowledged(); known {
		return acknowledged
	}
	return l.peerStopped.Load()
}
