package p2p

import (
	"cmp"
	"sync/atomic"
	"time"

	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// A message must not cost work for every thread that waits. So the threads have roles:
//
//   - The poller spins or yields between polls. It is the newest wait, which is the likeliest to end soon.
//   - The sentry sleeps on the fabric's bell, which senders ring, and polls when it wakes.
//   - Followers sleep on bells of their own, until a request or message that they need has come.
//
// While there are followers, there is a poller or a sentry, or a thread has been woken to become one.
// A wait whose needs are not all requests or messages sleeps on the fabric's bell, and wakes for any frame.
type roles struct {
	waits    uint64 // so far; each is known by its number
	waiters  int
	poller   uint64 // or 0
	yielders int
	threaded bool // two waits have overlapped

	resting      int // asleep in any role
	sleepers     int // of those, on the fabric's bell
	unsubscribed int // of those, with no events
	waking       int // have been woken, and do not yet have the lock
	deep         int // threads on the fabric's bell for so long that it must stay armed

	sentry    *sleeper
	followers fifo.List[*sleeper]
	hopefuls  fifo.List[*sleeper] // followers that yield for a while before they sleep

	subscribers   map[event][]*sleeper // oldest first
	spareSleepers freelist.List[sleeper]
	ends          uint64 // of requests, while a thread was resting
}

// A sleeper is a wait that knows which events can end it.
type sleeper struct {
	needs      Needs
	events     []event
	wakeup     *futex.Event
	list       *fifo.List[*sleeper] // nil unless it follows
	place      fifo.Node[*sleeper]
	subscribed bool
	woken      atomic.Bool
}

// sleep reports whether the wait is over, and otherwise returns when it should poll again.
func (e *Engine) sleep(id uint64, done func() bool, v *idleWait, needs func(*Needs)) (over bool) {
	polled := e.poller == id
	if polled {
		e.poller = 0
	}
	s := e.spareSleepers.Take()
	var settled uint32
	for hopeful, woken, subscribes := !polled, false, e.threaded; ; {
		follows := subscribes && !polled && (e.sentry != nil || hopeful && e.poller != 0)
		// While another thread polls, a sender has no need to wake the sentry.
		ticket, armed := e.fabric.Wakeup().Count(), !subscribes || !follows && e.poller == 0
		if armed {
			ticket = e.fabric.Wakeup().Arm()
		}
		poller, sentry := e.poller, e.sentry
		worked := e.Progress()
		if over = done(); over || (worked || woken) && e.poller == 0 {
			break
		}
		e.observeIdle(v, needs, follows)
		if can := e.listEvents(s, needs); can != subscribes || poller != e.poller || sentry != e.sentry {
			subscribes = can
			continue // the role was chosen on facts that have changed
		}
		timeout := time.Second
		if follows {
			timeout += time.Duration(e.waiters) * 10 * time.Millisecond
		} else if !armed || ticket != settled {
			timeout, settled = fabric.Settle, ticket
		}
		switch timeout = e.untilAlarm(timeout); {
		case follows:
			e.subscribe(s, v)
			e.follow(s, timeout, hopeful)
		case subscribes:
			e.subscribe(s, v)
			e.sentry = s
			e.sleepOnFabric(ticket, timeout, timeout > fabric.Settle)
		default:
			e.unsubscribed++
			e.sleepOnFabric(ticket, timeout, true)
			e.unsubscribed--
		}
		e.unsubscribe(s)
		if woken = s.woken.Swap(false); woken {
			e.waking--
		}
		hopeful, polled = woken, false
	}
	e.freeSleeper(s, v)
	return over
}

func (e *Engine) sleepOnFabric(ticket uint32, timeout time.Duration, deep bool) {
	if deep {
		e.deep++
	}
	e.resting++
	e.sleepers++
	wakeup := e.fabric.Wakeup()
	e.shared.Unlocked(e.config.Calling, func() { e.config.WaitPolicy.Sleep(wakeup, ticket, timeout) })
	e.sleepers--
	if e.resting--; deep {
		e.deep--
	}
}

func (e *Engine) follow(s *sleeper, timeout time.Duration, hopeful bool) {
	const hope = 5 * time.Microsecond // about what a sleep costs
	e.resting++
	if waitPolicy := &e.config.WaitPolicy; hopeful {
		s.join(&e.hopefuls)
		e.shared.Unlocked(e.config.Calling, func() {
			for start := time.Now(); !s.woken.Load() && time.Since(start) < min(hope, waitPolicy.Yield); {
				waitPolicy.Offer()
			}
		})
	} else {
		s.join(&e.followers)
		ticket := s.wakeup.Arm()
		e.shared.Unlocked(e.config.Calling, func() { waitPolicy.Sleep(s.wakeup, ticket, timeout) })
		s.wakeup.Disarm()
	}
	e.resting--
}

func (s *sleeper) join(list *fifo.List[*sleeper]) {
	if s.list = list; s.wakeup == nil {
		s.wakeup = mem.Static[futex.Event]()
	}
	list.Push(&s.place, s)
}

// relieveSentry spares senders the system call of waking the sentry, now that a thread polls.
func (e *Engine) relieveSentry() {
	if e.threaded = true; e.sentry != nil && e.deep == 0 {
		e.fabric.Wakeup().Disarm()
	}
}

// handOver follows the end of a wait, and leaves another to look for frames. It reports whether it polled.
func (e *Engine) handOver() (polled bool) {
	if e.poller != 0 {
		return false
	}
	if e.sentry == nil || e.hopefuls.First() != nil {
		e.promote()
	} else if wakeup := e.fabric.Wakeup(); !wakeup.Armed() {
		if wakeup.Arm(); e.Progress() { // frames came before, and there may be more
			wakeup.Wake()
		}
		return true
	}
	return false
}

func (e *Engine) promote() {
	if next := cmp.Or(e.hopefuls.First(), e.followers.First()); next != nil {
		e.wake(next.Item)
	}
}

func (e *Engine) wake(s *sleeper) {
	s.woken.Store(true)
	e.waking++
	e.disturb(s)
	e.unsubscribe(s)
}

// disturb has a sleeper look around once.
func (e *Engine) disturb(s *sleeper) {
	if s.list != nil {
		s.wakeup.Wake()
	} else {
		wakeup := e.fabric.Wakeup()
		wakeup.Arm()
		wakeup.Wake()
	}
}

func (e *Engine) freeSleeper(s *sleeper, v *idleWait) {
	if len(s.events) > 0 {
		e.passOn(s.events[0])
	}
	s.events = s.events[:0]
	e.spareSleepers.Put(s)
	if v.long != nil {
		v.long.sleeper = nil
	}
}
