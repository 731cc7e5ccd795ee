package rma

import (
	"sync/atomic"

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
	if w.Epoch != Locking {
		if err := w.checkNoAccessEpoch(); err != nil {
			return err
		}
	}
	if w.targets[rank].Hold != Closed {
		return errs.Arg(std.ERR_RMA_SYNC, "rank", "this process has locked it already")
	}
	w.deferred.settle()
	w.Epoch = Locking
	w.Locks++
	t := &w.targets[rank]
	if w.acquire(t, lockType, asserts); t.Control == 0 && t.Hold != Unchecked {
		w.deferred.add(w.link(int32(rank)))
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
	w.deferred.settle()
	w.Epoch = LockedAll
	for rank := range w.targets {
		w.acquire(&w.targets[rank], std.LOCK_SHARED, asserts)
	}
	return nil
}

func (w *Window) acquire(t *laneTarget, lockType, asserts int) {
	switch {
	case asserts&std.MODE_NOCHECK != 0:
		t.Hold = Unchecked
		return
	case lockType == std.LOCK_SHARED:
		t.Hold = Shared
	default:
		t.Hold = Exclusive
	}
	if c := controlOf(t); c != nil {
		turn, granted := w.request(c, t.Hold), false
		w.engine.WaitFor(func() bool {
			granted = granted || turn.granted()
			return granted
		}, func(n *p2p.Needs) { w.needsLock(n, w.rankOf(t)) })
	}
}

func (w *Window) letGo(t *laneTarget) {
	if c := controlOf(t); c != nil && t.Hold >= Shared {
		w.release(c, t.Hold)
	}
	t.Hold = Closed
}

// Unlock implements MPI_Win_unlock.
func (w *Window) Unlock(rank int) error {
	if rank == std.PROC_NULL { // which is also what the lane passes on when it has left a waiter to wake
		for _, rank := range w.near {
			w.wakeWaiters(controlOf(&w.targets[rank]))
		}
		w.giveWay()
		return nil
	}
	if err := w.checkLocked(rank); err != nil {
		return err
	}
	if w.Epoch == LockedAll {
		return errs.New(std.ERR_RMA_SYNC, "the epoch is from MPI_Win_lock_all: end it with MPI_Win_unlock_all")
	}
	w.deferred.remove(w.links[int32(rank)])
	err := w.reach(unlocked, rank)
	w.letGo(&w.targets[rank])
	if w.Locks--; w.Locks == 0 {
		w.Epoch = NoEpoch
	}
	w.giveWayIfDirect(rank)
	return err
}

// UnlockAll implements MPI_Win_unlock_all.
func (w *Window) UnlockAll() error {
	if w.Epoch != LockedAll {
		return errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_lock_all")
	}
	return w.closeAll()
}

// closeAll completes every access and gives back every lock.
func (w *Window) closeAll() error {
	err := w.reachAll(unlocked)
	for rank := range w.targets {
		w.letGo(&w.targets[rank])
	}
	w.Epoch, w.Locks = NoEpoch, 0
	w.giveWay()
	return err
}

func (w *Window) checkLocked(rank int) error {
	if err := w.checkRank(rank, "rank"); err != nil {
		return err
	}
	if w.targets[rank].Hold < Unchecked {
		return errs.Arg(std.ERR_RMA_SYNC, "rank", "this process has not locked it")
	}
	return nil
}

// Flush implements MPI_Win_flush and, if local, MPI_Win_flush_local.
func (w *Window) Flush(rank int, local bool) error {
	if rank == std.PROC_NULL {
		return nil
	}
	if err := w.checkLocked(rank); err != nil {
		if errs.Class(err) == std.ERR_RMA_SYNC && w.Epoch == Locking {
			err = w.LetPass(check.UnlockedTarget, err)
		}
		return err
	}
	defer w.giveWayIfDirect(rank)
	return w.reach(flushGoal(local), rank)
}

// FlushAll implements MPI_Win_flush_all and, if local, MPI_Win_flush_local_all.
func (w *Window) FlushAll(local bool) error {
	if w.Epoch != Locking && w.Epoch != LockedAll {
		return errs.New(std.ERR_RMA_SYNC, "this process has locked no rank")
	}
	defer w.giveWay()
	return w.reachAll(flushGoal(local))
}

func flushGoal(local bool) goal {
	if local {
		return completeHere
	}
	return completeThere
}

// Sync implements MPI_Win_sync.
func (w *Window) Sync() { w.giveWay() }

// giveWay ends a call that a program may make in a loop, while it waits for a value in a window.
// It is a memory barrier too.
func (w *Window) giveWay() {
	atomic.AddUint32(&w.Calls, 0)
	w.engine.Test(func() bool { return false })
}

func (w *Window) giveWayIfDirect(rank int) {
	if w.targets[rank].Control != 0 {
		w.giveWay()
	}
}
