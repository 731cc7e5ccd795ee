//go:build cgo

package psm2

import (
	"fmt"
	"sync/atomic"
	"time"

	"dunlin/fabric/sys/futex"
)

// The pump polls the library while the program sleeps or computes. That answers calls, moves what the program
// has left behind, and rings the bell. Its pauses grow while nothing happens, so a sleeper wakes late by a
// fraction of the time that it has waited.
const (
	shortestPause = 50 * time.Microsecond
	sleeperPause  = 2 * time.Millisecond // the longest, while a thread is asleep on the bell
	longestPause  = 8 * time.Millisecond
)

type pump struct {
	nap      futex.Event
	polls    atomic.Uint32 // by the program
	stopping atomic.Bool
	stopped  chan struct{}
	rousedAt uint64 // events; under the lock
}

func (f *Fabric) startPump() {
	f.stopped = make(chan struct{})
	go func() {
		defer close(f.stopped)
		defer func() {
			if cause := recover(); cause != nil {
				f.setup.Fail(fmt.Errorf("internal error in Dunlin's background thread, which is worth reporting: %v", cause))
			}
		}()
		f.runPump()
	}()
}

func (f *Fabric) stopPump() {
	f.stopping.Store(true)
	f.nap.Wake()
	<-f.stopped
}

func (f *Fabric) runPump() {
	var seenPolls uint32
	var seenEvents uint64
	for pause := sleeperPause; ; {
		ticket := f.nap.Arm()
		if f.stopping.Load() {
			return
		}
		polls, asleep := f.polls.Load(), f.setup.Wakeup.Armed()
		if polls != seenPolls && !asleep {
			seenPolls, pause = polls, min(2*pause, longestPause)
		} else {
			f.lock.Lock()
			f.ringIf(f.progress())
			// A transfer needs many polls on both sides, and none of them tells that it has moved.
			busy := f.events != seenEvents || f.transfers > 0
			seenPolls, seenEvents = polls, f.events
			f.lock.Unlock()
			if pause = min(pause+pause/4, longestPause); busy {
				pause = shortestPause
			} else if asleep {
				pause = min(pause, sleeperPause)
			}
		}
		f.nap.Sleep(ticket, pause)
	}
}

// wantsPump reports, once after any traffic, that a thread is about to sleep and so needs the pump awake.
func (f *Fabric) wantsPump() bool {
	if f.rousedAt == f.events || !f.setup.Wakeup.Armed() {
		return false
	}
	f.rousedAt = f.events
	return true
}
