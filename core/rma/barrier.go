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

// A callSet is a set of the calls that members have come to a meeting with.
type callSet uint8

const (
	inFence callSet = 1 << iota
	inFree
	inFinalize // see Abandon

	callBits = iota // in a signal, under the number of the meeting
)

type barrierState struct {
	bySignals       bool
	rounds          []round // nil until the first
	barriersEntered uint64
	fallback        sched.Schedule

	// A rank may leave a meeting while its target still lacks a third rank's last batch, or still uses its
	// window for accesses of its own. The target holds later batches back until it has settled that meeting too.
	barriersDone uint64
	abandoned    bool
}

type round struct{ to, from members }

// chooseBarrier comes to the same answer on every member.
func (w *Window) chooseBarrier() {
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

func (w *Window) synchronize(own callSet) error {
	var err error
	if !w.bySignals {
		err = w.completeAll(remoteCompletion)
	} else if w.signalBarrier(own) == own {
		return w.takeFault()
	}
	// After signals that differ, the barrier's checks report which calls did.
	if own == inFree {
		w.Comm.CallLog.Expect(check.Release)
	}
	return cmp.Or(err, w.Comm.PerformOn(&w.fallback, func(s *sched.Schedule) { coll.Barrier(s.Local()) }))
}

// nextBarrier returns the word that signals it, and what that holds but for the calls.
func (w *Window) nextBarrier() (s signal, number uint64) {
	if w.rounds == nil {
		w.planRounds()
	}
	w.barriersEntered++
	return signalBarrier + signal(w.barriersEntered%2), w.barriersEntered << callBits
}

// signalBarrier meets by signals, and returns the calls of all members.
func (w *Window) signalBarrier(known callSet) callSet {
	s, number := w.nextBarrier()
	for i := range w.rounds {
		r := &w.rounds[i]
		for _, l := range r.to {
			if l.out != nil {
				mem.Publish(&l.out[s], number|uint64(known))
			} else {
				l.sendLastBatch(header{barrier: known})
			}
		}
		w.flushSignals()
		for _, l := range r.from {
			l.due[s] = number
		}
		w.awaitSignal(r.from, s)
		for _, l := range r.from {
			known |= callSet(l.in[s] - number)
		}
	}
	for _, l := range w.links {
		l.awaitLast()
	}
	w.barriersDone = w.barriersEntered
	for _, l := range w.links {
		l.server.resume()
	}
	w.pollSometimes()
	return known
}

// receiveBarrier takes the signal at the end of a batch.
func (l *link) receiveBarrier(calls callSet) {
	l.barriersReceived++
	l.in[signalBarrier+signal(l.barriersReceived%2)] = l.barriersReceived<<callBits | uint64(calls)
	if l.abandoned {
		l.engine.Defer((*abandonNotice)(l))
	}
}

// Abandon is for a window that the program has not freed, when its process can make no more calls. Members
// that come to another meeting go on to the barrier, whose checks report the call that was left out.
func (w *Window) Abandon() {
	if !w.bySignals || w.abandoned {
		return
	}
	w.abandoned = true
	s, number := w.nextBarrier()
	for _, r := range w.rounds {
		for _, l := range r.to {
			if l.out != nil {
				mem.Publish(&l.out[s], number|uint64(inFinalize))
			} else if l.barriersReceived > w.barriersDone { // any other may be ending too
				(*abandonNotice)(l).Run()
			}
		}
	}
	w.flushSignals()
}

// An abandonNotice answers the signal of a member that waits in a meeting on an abandoned window.
type abandonNotice link

// Run implements p2p.Task.
func (r *abandonNotice) Run() { (*link)(r).sendBatch(header{barrier: inFinalize}, false) }
