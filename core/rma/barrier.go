package rma

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/sched"
	"dunlin/fabric/sys/mem"
)

// MPI_Win_fence and MPI_Win_free are the window's barriers: they complete every access and wait for every member.
//
// If all members are near, they run a dissemination barrier on signals. In a small window whose members reach
// each other only by batches, each sends each other one batch, with both its last accesses and the signal.
// Any other window flushes, and then runs MPI_Barrier.

// radix is how many ranks signal each other in one round.
const radix = 8

// A callSet is a set of the calls that members have entered a barrier from. It has one bit in a correct program.
type callSet uint8

const (
	inFence callSet = 1 << iota
	inFree
	inFinalize // see Abandon

	callBits = iota // the low bits of a signal; the rest is the barrier's number
)

type barrierState struct {
	bySignals       bool
	rounds          []round // nil until the first
	barriersEntered uint64
	fallback        sched.Schedule // of MPI_Barrier

	// An origin may leave a barrier while its target still lacks a third rank's last batch, or still uses its
	// window for accesses of its own. So the target holds that origin's later batches back until it is done too.
	barriersDone uint64
	abandoned    bool
}

type round struct{ to, from members }

// chooseBarrier comes to the same answer on every member.
func (w *Window) chooseBarrier() {
	byBatches := !w.isAllocated() && w.keys == nil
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

// synchronize is the window's barrier.
func (w *Window) synchronize(own callSet) error {
	var err error
	if !w.bySignals {
		err = w.completeAll(remoteCompletion)
	} else if w.barrierBySignals(own) == own {
		return w.takeFault()
	}
	// If the members came from different calls, the checks of collectives report which.
	if own == inFree {
		w.Comm.CallLog.Expect(check.Release)
	}
	return cmp.Or(err, w.Comm.PerformOn(&w.fallback, func(s *sched.Schedule) { coll.Barrier(s.Local()) }))
}

// nextBarrier returns the next barrier's signal, and its value without the callSet.
func (w *Window) nextBarrier() (s signal, number uint64) {
	if w.rounds == nil {
		w.planRounds()
	}
	w.barriersEntered++
	return signalBarrier + signal(w.barriersEntered%2), w.barriersEntered << callBits
}

// barrierBySignals returns the calls that the members have come from.
func (w *Window) barrierBySignals(known callSet) callSet {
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
// that enter another barrier go on to MPI_Barrier, whose checks report the call that was left out.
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

// An abandonNotice answers the signal of a member that waits in a barrier of an abandoned window.
type abandonNotice link

// Run implements p2p.Task.
func (r *abandonNotice) Run() { (*link)(r).sendBatch(header{barrier: inFinalize}, false) }
