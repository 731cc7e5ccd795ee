package rma

import (
	"slices"
	"sync/atomic"

	"dunlin/core/p2p"
	"dunlin/fabric/sys/mem"
)

// A bias lets MPI_Win_lock_all set one flag, its own rank's control.lockedAll, in place of taking every member's
// lock. A writer (a rank that wants an exclusive lock) first revokes the bias and waits until all flags are clear.
// Ranks that go on to lock all many times restore it. Its state only counts up, so a slow rank cannot mistake a
// later revocation for its own.
type bias struct {
	state atomic.Uint64
	_     [120]byte
}

// The phases of a bias, which are its state modulo biasPhases.
const (
	biased = iota
	revoking
	revoked
	biasPhases
)

// restoreAfter is how many calls of MPI_Win_lock_all pay for a revocation.
const restoreAfter = 16

// raiseFlag reports whether this rank now has a shared lock on every member.
func (w *Window) raiseFlag() bool {
	if w.bias == nil || w.bias.state.Load()%biasPhases != biased {
		return false
	}
	if atomic.StoreUint64(&w.own.lockedAll, 1); w.bias.state.Load()%biasPhases == biased {
		return true
	}
	w.lowerFlag()
	return false
}

func (w *Window) lowerFlag() {
	mem.Publish(&w.own.lockedAll, 0)
	w.wake(w.own)
}

// maybeRestoreBias needs a shared lock on every member, so that no writer is at work.
func (w *Window) maybeRestoreBias() {
	if w.slowLockAlls++; w.bias == nil || w.slowLockAlls%restoreAfter != 0 {
		return
	}
	// A writer in a queue would have to begin again, and might starve.
	hasWriter := func(t target) bool { return uint32(t.control.requests.Load()-t.control.completions.Load()) != 0 }
	if state := w.bias.state.Load(); state%biasPhases == revoked && !slices.ContainsFunc(w.targets, hasWriter) {
		w.bias.state.CompareAndSwap(state, state+1)
	}
}

// acquireDespiteBias takes an exclusive lock. It does not hold that while it waits for flags, since
// readers can pass only a writer that is in the queue.
func (w *Window) acquireDespiteBias(t *target, rank int) {
	for {
		if w.bias.state.Load()%biasPhases != revoked {
			w.revokeBias(rank)
		}
		if w.acquire(t, rank); w.bias.state.Load()%biasPhases == revoked {
			return
		}
		w.release(t.control, exclusive)
	}
}

func (w *Window) revokeBias(rank int) {
	state := w.bias.state.Load()
	if state%biasPhases == biased {
		w.bias.state.CompareAndSwap(state, state+1)
		state++
	}
	if state%biasPhases != revoking {
		return
	}
	for i := range w.targets {
		c := w.targets[i].control
		fallen := func() bool { return atomic.LoadUint64(&c.lockedAll) == 0 || w.bias.state.Load() != state }
		w.engine.WaitFor(func() bool {
			if !fallen() {
				w.watch(c)
			}
			return fallen()
		}, func(n *p2p.Needs) { w.needsLock(n, int32(rank)) })
	}
	w.bias.state.CompareAndSwap(state, state+1)
}
