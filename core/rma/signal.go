package rma

import (
	"slices"
	"sync/atomic"

	"dunlin/core/p2p"
)

// A signal is a counter by which an active-target call tells another rank how far it has got. Each pair of near
// ranks has one cache line for its signals. Between far ranks they travel with the batches and replies.
type signal int

const (
	signalPost     signal = iota // how often the sender has posted to the receiver
	signalComplete               // how often it has completed an epoch on it
	// Barriers alternate between this signal and the next, since a rank may be one barrier ahead.
	signalBarrier
)

type (
	signals [4]uint64
	pair    [2]signals // from the lower rank, and from the higher
)

// pairsAmong returns the number of pairs. Memory is only used for those that signal.
func pairsAmong(near int) int { return near * (near - 1) / 2 }

// A signaller is a link's signals.
type signaller struct {
	in, out *signals // out is nil if messages carry them
	due     signals  // what in has to reach
	private signals  // in, for a far member or the rank itself

	barriersReceived uint64 // by message
}

func (l *link) connectSignals() {
	place, near := slices.BinarySearch(l.near, l.rank)
	switch {
	case !near:
		l.in = &l.private
	case place == l.nearIndex:
		l.in, l.out = &l.private, &l.private
	case place < l.nearIndex:
		p := &l.pairs[pairsAmong(l.nearIndex)+place]
		l.in, l.out = &p[0], &p[1]
	default:
		p := &l.pairs[pairsAmong(place)+l.nearIndex]
		l.in, l.out = &p[1], &p[0]
	}
}

// flushSignals wakes the near ranks that wait for a signal, and pushes out those that go by message.
func (w *Window) flushSignals() {
	w.wake(w.own)
	w.engine.Flush(false)
}

func (l *link) signalled(s signal) bool { return atomic.LoadUint64(&l.in[s]) >= l.due[s] }

func (m members) signalled(s signal) bool {
	for _, l := range m {
		if !l.signalled(s) {
			return false
		}
	}
	return true
}

// awaitSignal waits for a signal from each of some members.
func (w *Window) awaitSignal(from members, s signal) {
	for polls := 0; !from.signalled(s); polls++ {
		if !w.step(polls) {
			w.awaitSignalWithProgress(from, s)
			return
		}
	}
}

func (w *Window) awaitSignalWithProgress(from members, s signal) {
	w.engine.WaitFor(func() bool {
		for _, l := range from {
			if !l.signalled(s) {
				if l.out != nil {
					w.watch(w.targets[l.rank].control)
				}
				if !l.signalled(s) {
					return false
				}
			}
		}
		return true
	}, func(n *p2p.Needs) {
		for _, l := range from {
			if !l.signalled(s) {
				l.needsSignal(n, s)
			}
		}
	})
}
