package p2p

import (
	"sync/atomic"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/sys/futex"
)

// The service thread makes progress while the program does not. It shares a core with the program, and
// waking it by the fabric's bell costs a sender a system call. So it sleeps on a timer, and leaves the lock
// alone as long as the program has polled since the last look. If the program has not, the thread polls.
// If the program has made no call at all, the thread then sleeps on the bell, until a frame comes.
const (
	soonestLook = 250 * time.Microsecond // after it has been of use
	servingLook = time.Millisecond       // at most, while other ranks depend on it
	latestLook  = 8 * time.Millisecond
	// linger is how long it polls for the next frame of an exchange.
	linger = 30 * time.Microsecond
)

type service struct {
	*Engine
	nap      futex.Event
	stopping atomic.Bool
	stopped  chan struct{}

	seenPolls     uint64
	seenShortcuts uint32
	excuses       int  // looks since it last saw a poll
	onWakeup      bool // under the lock
}

// StartService starts the service thread, if it is not running. contain is deferred there.
func (e *Engine) StartService(contain func()) {
	if e.service != nil {
		return
	}
	s := &service{Engine: e, stopped: make(chan struct{}), seenPolls: e.polls}
	e.service = s
	go func() {
		defer close(s.stopped)
		defer contain()
		s.run()
	}()
}

// StopService returns once the service thread has done its last work.
func (e *Engine) StopService() {
	if s := e.service; s != nil {
		s.stopping.Store(true) // it looks at this under the lock
		s.nap.Wake()
		e.fabric.Wakeup().Wake()
		if s.onWakeup {
			e.Unlocked(func() { <-s.stopped }) // the bell is about to be unmapped
		}
	}
}

// Serve adds to the count of things that other ranks may ask for at any time.
func (e *Engine) Serve(change int) { e.served += change }

// InBackground reports whether the service thread is the one making progress.
func (e *Engine) InBackground() bool { return e.background }

// Postpone leaves a task that runs the program's code to one of the program's threads.
func (e *Engine) Postpone(t Task) { e.postponed = append(e.postponed, t) }

func (s *service) run() {
	for pause := soonestLook; s.rest(pause); {
		away := s.away()
		limit := latestLook
		// On a crowded host, a look takes the processor from a rank that has work.
		if s.needed() && (away || s.config.WaitPolicy.Spin > 0) {
			limit = servingLook
		}
		pause = min(2*pause, limit)
		if away && s.attend() {
			pause = soonestLook
		}
	}
}

// rest reports whether the thread should go on.
func (s *service) rest(pause time.Duration) bool {
	if ticket := s.nap.Arm(); !s.stopping.Load() {
		s.nap.Sleep(ticket, pause)
	}
	return !s.stopping.Load()
}

// away, needed and polled may run without the lock, since a stale answer only changes when the thread looks next.
//
//go:norace
func (s *service) needed() bool { return s.served > 0 || s.busy > 0 || s.posted > 0 }

// away reports whether the program has left frames unread. A call that takes a shortcut reads only one ring.
//
//go:norace
func (s *service) away() bool {
	seen := s.seenShortcuts
	s.seenShortcuts = s.shortcuts
	return !s.polled() && (s.seenShortcuts == seen || s.needed())
}

// polled reports whether the program has polled since the last call, or will once it has a processor.
//
//go:norace
func (s *service) polled() bool {
	const mostExcuses = 4 // a signal handler may never return to the yield
	seen := s.seenPolls
	if s.seenPolls = s.polls; s.seenPolls != seen {
		s.excuses = 0
		return true
	}
	s.excuses++
	return s.yielders > 0 && s.excuses <= mostExcuses
}

func (s *service) lock() {
	s.shared.Lock.Lock()
	*s.config.Calling = nil
}

// attend makes progress until the program is back, and reports whether that was of use.
func (s *service) attend() (useful bool) {
	s.lock()
	defer s.shared.Lock.Unlock()
	var settled uint32
	for !s.stopping.Load() {
		if s.polled() && s.sleepers == 0 {
			break
		}
		wakeup := s.fabric.Wakeup()
		if s.sleepers == 0 {
			needed := s.needed()
			useful = s.work() && (needed || s.needed()) || useful
			if s.shared.Lock.Used() || s.shared.Lock.Wanted() {
				break
			}
		} else if settled != 0 && !wakeup.Armed() { // the sleeper is waking
			break
		}
		ticket := wakeup.Arm()
		if s.sleepers == 0 && s.poll() {
			continue
		}
		timeout := time.Hour
		if ticket != settled {
			timeout, settled = fabric.Settle, ticket
		}
		timeout = s.untilAlarm(timeout)
		s.onWakeup = true
		s.deep++
		s.shared.Lock.Unlock()
		wakeup.Sleep(ticket, timeout)
		s.lock()
		s.onWakeup = false
		s.deep--
	}
	return useful
}

// work polls for as long as frames keep coming and the program stays away.
func (s *service) work() (worked bool) {
	const least = 8 // polls, or a program that is always asking for the lock would starve its peers
	for polls, last := 0, time.Now(); polls < least || !s.shared.Lock.Wanted(); polls++ {
		if s.poll() {
			worked, last = true, time.Now()
		} else if !worked || !s.needed() || s.config.WaitPolicy.Spin == 0 || time.Since(last) > linger {
			break
		}
	}
	return worked
}

func (s *service) poll() bool {
	s.background = true
	worked := s.Progress()
	s.background = false
	return worked
}
