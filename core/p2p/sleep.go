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

// threads is the state of the threads that wait. A message must not cost work for each of them, so they have roles:
//
//   - The poller spins or yields between polls. It is the newest wait, which is the likeliest to end soon.
//   - The leader sleeps on the fabric's Wakeup, the futex that senders wake, and polls when it wakes.
//   - Followers sleep on futexes of their own, until a request or message that they need has come.
//
// While there are followers, there is a poller or a leader, or a thread has been woken to become one.
// A wait whose needs are not all requests or messages sleeps on the fabric's Wakeup, and wakes for any frame.
type threads struct {
	waits    uint64 // so far; each is known by its number
	waiters  int
	poller   uint64 // or 0
	yielders int
	threaded bool // two waits have overlapped

	asleep       int // in any role
	sleepers     int // of those, on the fabric's Wakeup
	unsubscribed int // of those, with no events
	waking       int // have been woken, and do not yet have the lock
	deep         int // threads on the fabric's Wakeup for so long that it must stay armed

	leader    *sleeper
	followers fifo.List[*sleeper]
	yielding  fifo.List[*sleeper] // followers that yield for a while before they sleep

	subscribers  map[event][]*sleeper // oldest first
	freeSleepers freelist.List[sleeper]
	completions  uint64 // of requests, while a thread was asleep

	alarm  time.Duration // the most that the next sleep may last; 0 for no limit
	timers uint64        // calls of ExpectChange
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
//
// Each turn chooses a role, arms the futex, polls once more, and only then sleeps, so that a frame which comes in
// between is not missed. A wait that subscribes knows the events that can end it. One that was just woken, or has just
// stopped being the poller for a newer wait, is likely to end soon, and so follows only briefly.
func (e *Engine) sleep(id uint64, done func() bool, v *idleWait, needs func(*Needs)) (over bool) {
	polled := e.poller == id
	if polled {
		e.poller = 0
	}
	s := e.freeSleepers.Take()
	var settled uint32
	for briefly, woken, subscribes := !polled, false, e.threaded; ; {
		follows := subscribes && !polled && (e.leader != nil || briefly && e.poller != 0)
		// While another thread polls, a sender has no need to wake the leader.
		ticket, armed := e.fabric.Wakeup().Count(), !subscribes || !follows && e.poller == 0
		if armed {
			ticket = e.fabric.Wakeup().Arm()
		}
		poller, leader := e.poller, e.leader
		worked := e.Progress()
		if over = done(); over || (worked || woken) && e.poller == 0 {
			break
		}
		e.observeIdle(v, needs, follows)
		if can := e.listEvents(s, needs); can != subscribes || poller != e.poller || leader != e.leader {
			subscribes = can
			continue // the role was chosen on facts that have changed
		}
		timeout := time.Second
		if follows {
			timeout += time.Duration(e.waiters) * 10 * time.Millisecond
		} else if !armed || ticket != settled { // a sender may not have seen the futex armed yet
			timeout, settled = fabric.Settle, ticket
		}
		switch timeout = e.untilAlarm(timeout); {
		case follows:
			e.subscribe(s, v)
			e.follow(s, timeout, briefly)
		case subscribes:
			e.subscribe(s, v)
			e.leader = s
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
		briefly, polled = woken, false
	}
	e.freeSleeper(s, v)
	return over
}

// sleepOnFabric sleeps on the futex that senders wake. With deep set, no other thread may disarm it meanwhile.
func (e *Engine) sleepOnFabric(ticket uint32, timeout time.Duration, deep bool) {
	if deep {
		e.deep++
	}
	e.asleep++
	e.sleepers++
	wakeup := e.fabric.Wakeup()
	e.shared.Unlocked(e.config.Calling, func() { e.config.WaitPolicy.Sleep(wakeup, ticket, timeout) })
	e.sleepers--
	if e.asleep--; deep {
		e.deep--
	}
}

// follow sleeps as a follower, or with briefly set only yields for a moment.
func (e *Engine) follow(s *sleeper, timeout time.Duration, briefly bool) {
	const sleepCost = 5 * time.Microsecond
	e.asleep++
	if waitPolicy := &e.config.WaitPolicy; briefly {
		s.join(&e.yielding)
		e.shared.Unlocked(e.config.Calling, func() {
			for start := time.Now(); !s.woken.Load() && time.Since(start) < min(sleepCost, waitPolicy.Yield); {
				waitPolicy.Offer()
			}
		})
	} else {
		s.join(&e.followers)
		ticket := s.wakeup.Arm()
		e.shared.Unlocked(e.config.Calling, func() { waitPolicy.Sleep(s.wakeup, ticket, timeout) })
		s.wakeup.Disarm()
	}
	e.asleep--
}

func (s *sleeper) join(list *fifo.List[*sleeper]) {
	if s.list = list; s.wakeup == nil {
		s.wakeup = mem.Static[futex.Event]()
	}
	list.Push(&s.place, s)
}

// disarmLeader saves senders the system call of waking the leader, now that a thread polls.
func (e *Engine) disarmLeader() {
	if e.threaded = true; e.leader != nil && e.deep == 0 {
		e.fabric.Wakeup().Disarm()
	}
}

// handOver follows the end of a wait, and leaves another to look for frames. It reports whether it polled.
func (e *Engine) handOver() (polled bool) {
	if e.poller != 0 {
		return false
	}
	if e.leader == nil || e.yielding.First() != nil {
		e.promote()
	} else if wakeup := e.fabric.Wakeup(); !wakeup.Armed() {
		if wakeup.Arm(); e.Progress() { // frames came before, and there may be more
			wakeup.Wake()
		}
		return true
	}
	return false
}

// promote wakes a follower to poll.
func (e *Engine) promote() {
	if next := cmp.Or(e.yielding.First(), e.followers.First()); next != nil {
		e.wake(next.Item)
	}
}

func (e *Engine) wake(s *sleeper) {
	s.woken.Store(true)
	e.waking++
	e.interrupt(s)
	e.unsubscribe(s)
}

// interrupt ends a sleep. The thread polls once, and sleeps again unless its wait is over.
func (e *Engine) interrupt(s *sleeper) {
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
		e.wakeNextProbe(s.events[0])
	}
	s.events = s.events[:0]
	e.freeSleepers.Put(s)
	if v.long != nil {
		v.long.sleeper = nil
	}
}
