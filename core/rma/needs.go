package rma

import (
	"fmt"

	"dunlin/core/match"
	"dunlin/core/p2p"
)

// This file tells deadlock detection what a window's waits depend on.

// needsLock depends on every member, since a rank that is running cannot be asked what it holds.
func (w *Window) needsLock(n *p2p.Needs, rank int32) {
	n.Progress(w.Comm.Context, match.AnySource, fmt.Sprintf("the lock on rank %d of %%[2]s", rank))
}

func (l *link) needs(n *p2p.Needs) {
	if l.targets[l.rank].mode == awaitingPost && !l.signalled(signalPost) { // it holds the batches back until then
		l.needsSignal(n, signalPost)
	} else {
		l.needsLock(n, l.rank)
	}
}

// Needs states what an access with a request may be waiting for.
func (w *Window) Needs(n *p2p.Needs) {
	for _, l := range w.links {
		if l.rdmaInFlight > 0 {
			n.Unknown() // the device needs no peer
			return
		}
	}
	n.Progress(w.Comm.Context, match.AnySource, "an access to %[2]s")
}

func (l *link) needsSignal(n *p2p.Needs, s signal) {
	text := "%s to call MPI_Win_fence or MPI_Win_free on %s"
	switch {
	case s == signalPost:
		text = "%s to call MPI_Win_post on %s"
	case s == signalComplete:
		text = "%s to call MPI_Win_complete on %s"
	case len(l.targets) > radix:
		text = "%s to get further in MPI_Win_fence or MPI_Win_free on %s"
	}
	n.Progress(l.Comm.Context, l.rank, text)
}

// Locked returns the ranks on which this one has a lock of MPI_Win_lock's, or has asked for one.
func (w *Window) Locked() (ranks []int32) {
	for rank, t := range w.targets {
		if t.mode >= shared {
			ranks = append(ranks, int32(rank))
		}
	}
	return ranks
}
