package rma

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/sched"
	"dunlin/fabric/sys/mem"
)

// A meeting is a fence, or the end of the window: it completes every access and waits for every member.
//
// Near ranks meet by signals, in the rounds of a dissemination barrier. A few ranks that reach each other
// only by batches send each other one, which has both their last accesses and the signal. Any others
// flush, and then make a barrier.

// radix is how many ranks meet in one round.
const radix = 8

// An ending is a set of the calls that members have come to a meeting with.
type ending uint8

const (
	fencing ending = 1 << iota
	freeing
	finalizing // see Abandon

	endingBits = iota // in a signal, under the number of the meeting
)

type meetings struct {
	bySignals bool
	rounds    []round // nil until the first
	met       uint64
	barrier   sched.Schedule

	// A rank may leave a meeting while its target still lacks a third rank's last batch, or still uses its
	// window for accesses of its own. The target holds later batches back until it has settled that meeting too.
	settled   uint64
	abandoned bool
}

type round struct{ to, from members }

// chooseMeetings comes to the same answer on every member.
func (w *Window) chooseMeetings() {
	byBatches := !w.isAllocated() && w.exposures == nil
	w.bySignals = len(w.near) == len(w.targets) || byBatches && len(w.targets) <= radix
}

func (w *Window) planRounds() {
	size, rank := len(w.targets), int(w.Comm.Rank)
	for step := 1; step < size; step *= radix {
		var r round
		for distance := step; distance < min(size, step*radix); distance += step {
			r.to, r.from = append(r.to, w.link((rank+distance)%size)), append(r.from, w.link((rank+size-distance)%size))
		}
		w.rounds = append(w.rounds, r)
	}
}

func (w *Window) meet(own ending) error {
	var err error
	if !w.bySignals {
		err = w.reachAll(completeThere)
	} else if w.exchange(own) == own {
		return w.takeFault()
	}
	// After signals that differ, the barrier's checks report which calls did.
	if own == freeing {
		w.Comm.Ledger.Expect(check.Release)
	}
	return cmp.Or(err, w.Comm.PerformOn(&w.barrier, func(s *sched.Schedule) { coll.Barrier(s.Local()) }))
}

// nextMeeting returns the word that signals it, and what that holds but for the calls.
func (w *Window) nextMeeting() (s signal, number uint64) {
	if w.rounds == nil {
		w.planRounds()
	}
	w.met++
	return meeting + signal(w.met%2), w.met << endingBits
}

// exchange meets by signals, and returns the calls of all members.
func (w *Window) exchange(known ending) ending {
	s, number := w.nextMeeting()
	for i := range w.rounds {
		r := &w.rounds[i]
		for _, l := range r.to {
			if l.out != nil {
				mem.Publish(&l.out[s], number|uint64(known))
			} else {
				l.dispatchLast(header{ends: known})
			}
		}
		w.endSignals()
		for _, l := range r.from {
			l.due[s] = number
		}
		w.hear(r.from, s)
		for _, l := range r.from {
			known |= ending(l.in[s] - number)
		}
	}
	for _, l := range w.links {
		l.awaitLast()
	}
	w.settled = w.met
	for _, l := range w.links {
		l.visitor.catchUp()
	}
	w.giveWay()
	return known
}

// hearMeeting takes the signal at the end of a batch.
func (l *link) hearMeeting(calls ending) {
	l.meetingsHeard++
	l.in[meeting+signal(l.meetingsHeard%2)] = l.meetingsHeard<<endingBits | uint64(calls)
	if l.abandoned {
		l.engine.Defer((*refusal)(l))
	}
}

// Abandon is for a window that the program has not freed, when its process can make no more calls. Members
// that come to another meeting go on to the barrier, whose checks report the call that was left out.
func (w *Window) Abandon() {
	if !w.bySignals || w.abandoned {
		return
	}
	w.abandoned = true
	s, number := w.nextMeeting()
	for _, r := range w.rounds {
		for _, l := range r.to {
			if l.out != nil {
				mem.Publish(&l.out[s], number|uint64(finalizing))
			} else if l.meetingsHeard > w.settled { // any other may be ending too
				(*refusal)(l).Run()
			}
		}
	}
	w.endSignals()
}

// A refusal answers the signal of a member that waits in a meeting on an abandoned window.
type refusal link

// Run implements p2p.Task.
func (r *refusal) Run() { (*link)(r).dispatch(header{ends: finalizing}, false) }
