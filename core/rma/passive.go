package rma

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// Lock implements MPI_Win_lock. It waits for the lock only where loads and stores reach the target.
func (w *Window) Lock(lockType, rank, asserts int) error {
	if lockType != std.LOCK_SHARED && lockType != std.LOCK_EXCLUSIVE {
		return errs.Arg(std.ERR_LOCKTYPE, "lock_type", "it must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE")
	}
	if err := checkAsserts(asserts, std.MODE_NOCHECK); err != nil || rank == std.PROC_NULL {
		return err
	}
	if err := w.checkRank(rank, "rank"); err != nil {
		return err
	}
	if w.epoch != locking {
		if err := w.checkNoAccessEpoch(); err != nil {
			return err
		}
	}
	if w.targets[rank].mode != closed {
		return errs.Arg(std.ERR_RMA_SYNC, "rank", "this process has locked it already")
	}
	w.process.awaitDeferredLock()
	w.epoch = locking
	w.locks++
	m, t := shared, &w.targets[rank]
	if asserts != 0 {
		m = noCheck
	} else if lockType == std.LOCK_EXCLUSIVE {
		m = exclusive
	}
	switch t.mode = m; {
	case m == noCheck:
	case t.control == nil:
		w.process.deferLock(w.link(rank))
	case m == exclusive && w.bias != nil:
		w.acquireDespiteBias(t, rank)
	default:
		w.acquire(t, rank)
	}
	return nil
}

// LockAll implements MPI_Win_lock_all.
func (w *Window) LockAll(asserts int) error {
	if err := checkAsserts(asserts, std.MODE_NOCHECK); err != nil {
		return err
	}
	if err := w.checkNoAccessEpoch(); err != nil {
		return err
	}
	w.process.awaitDeferredLock()
	w.epoch = lockedAll
	m := noCheck
	if asserts == 0 {
		m, w.lockedByFlag = shared, w.raiseFlag()
	}
	queues := m == shared && !w.lockedByFlag
	for rank := range w.targets {
		t := &w.targets[rank]
		if t.mode = m; queues && t.control != nil {
			w.acquire(t, rank)
		}
	}
	if queues {
		w.maybeRestoreBias()
	}
	return nil
}

// acquire takes the lock that a near target's mode names.
func (w *Window) acquire(t *target, rank int) {
	if before := t.control.request(t.mode); !t.control.isFree(t.mode, before) {
		w.queue(ticket{Window: w, control: t.control, mode: t.mode, before: before}, rank)
	}
}

func (w *Window) queue(t ticket, rank int) {
	for polls := 0; !t.reached(); polls++ {
		if !w.engine.Pause(polls) {
			granted := false
			w.engine.WaitFor(func() bool {
				granted = granted || t.granted()
				return granted
			}, func(n *p2p.Needs) { w.needsLock(n, int32(rank)) })
			return
		}
	}
}

// Unlock implements MPI_Win_unlock.
func (w *Window) Unlock(rank int) (err error) {
	t := w.locked(rank)
	switch {
	case t == nil:
		return w.refuseUnlocked(rank)
	case w.epoch == lockedAll:
		return errs.New(std.ERR_RMA_SYNC, "the epoch is from MPI_Win_lock_all: end it with MPI_Win_unlock_all")
	case t.control == nil:
		w.process.undefer(t.link)
		err = w.completeTarget(unlocked, t)
	case t.mode == noCheck:
		w.process.completeStores()
	default:
		w.release(t.control, t.mode)
		w.process.stored = false // that was a barrier
	}
	t.mode = closed
	if w.locks--; w.locks == 0 {
		w.epoch = noEpoch
	}
	w.pollSometimes()
	return err
}

// UnlockAll implements MPI_Win_unlock_all.
func (w *Window) UnlockAll() error {
	if w.epoch != lockedAll {
		return errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_lock_all")
	}
	return w.closeAll()
}

// closeAll completes every access and releases every lock.
func (w *Window) closeAll() error {
	err := w.completeAll(unlocked)
	for rank := range w.targets {
		t := &w.targets[rank]
		if t.control != nil && t.mode >= shared && !w.lockedByFlag {
			w.release(t.control, t.mode)
		}
		t.mode = closed
	}
	if w.lockedByFlag {
		w.lowerFlag()
	}
	w.epoch, w.locks, w.lockedByFlag = noEpoch, 0, false
	w.process.completeStores()
	w.pollSometimes()
	return err
}

// locked returns a target that this process has locked, or nil.
func (w *Window) locked(rank int) *target {
	if uint(rank) < uint(len(w.targets)) && w.targets[rank].mode >= noCheck {
		return &w.targets[rank]
	}
	return nil
}

func (w *Window) refuseUnlocked(rank int) error {
	if rank == std.PROC_NULL {
		return nil
	}
	return cmp.Or(w.checkRank(rank, "rank"), errs.Arg(std.ERR_RMA_SYNC, "rank", "this process has not locked it"))
}

// Flush implements MPI_Win_flush and, if local, MPI_Win_flush_local.
func (w *Window) Flush(rank int, local bool) error {
	t := w.locked(rank)
	switch {
	case t == nil:
		err := w.refuseUnlocked(rank)
		if err != nil && errs.Class(err) == std.ERR_RMA_SYNC && w.epoch == locking {
			err = w.Tolerate(check.UnlockedTarget, err)
		}
		return err
	case t.control == nil:
		return w.completeTarget(flushGoal(local), t)
	case !local:
		w.process.completeStores()
	}
	w.pollSometimes()
	return nil
}

// FlushAll implements MPI_Win_flush_all and, if local, MPI_Win_flush_local_all.
func (w *Window) FlushAll(local bool) error {
	if w.epoch != locking && w.epoch != lockedAll {
		return errs.New(std.ERR_RMA_SYNC, "this process has locked no rank")
	}
	if !local {
		w.process.completeStores()
	}
	if w.pollSometimes(); len(w.links) == 0 {
		return nil
	}
	return w.completeAll(flushGoal(local))
}

func flushGoal(local bool) goal {
	if local {
		return localCompletion
	}
	return remoteCompletion
}

// Sync implements MPI_Win_sync.
func (w *Window) Sync() {
	w.process.memoryBarrier()
	w.pollSometimes()
}

// pollSometimes ends a call that a program may make in a loop, while it waits for a value in a window.
// Every 16th time, it makes progress and offers the processor.
func (w *Window) pollSometimes() {
	const every = 16
	if w.calls++; w.calls%every == 0 {
		w.poll()
	}
}

func (w *Window) poll() {
	if !w.engine.Idle() {
		w.engine.Test(func() bool { return false })
	}
}
