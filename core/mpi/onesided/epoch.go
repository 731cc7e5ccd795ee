package onesided

import (
	"dunlin/core/object"
)

// This file has the calls that open and close a window's epochs.

// WinFence implements MPI_Win_fence.
func (p *Part) WinFence(asserts int, w *object.Win) error { return w.Fence(asserts) }

// WinPost implements MPI_Win_post.
func (p *Part) WinPost(g *object.Group, asserts int, w *object.Win) error {
	return w.Post(g.Group, asserts)
}

// WinStart implements MPI_Win_start.
func (p *Part) WinStart(g *object.Group, asserts int, w *object.Win) error {
	return w.Start(g.Group, asserts)
}

// WinComplete implements MPI_Win_complete.
func (p *Part) WinComplete(w *object.Win) error { return w.Complete() }

// WinWait implements MPI_Win_wait.
func (p *Part) WinWait(w *object.Win) error {
	_, err := w.Wait(true)
	return err
}

// WinTest implements MPI_Win_test.
func (p *Part) WinTest(w *object.Win) (bool, error) { return w.Wait(false) }

// WinLock implements MPI_Win_lock.
func (p *Part) WinLock(lockType, rank, asserts int, w *object.Win) error {
	return w.Lock(lockType, rank, asserts)
}

// WinUnlock implements MPI_Win_unlock.
func (p *Part) WinUnlock(rank int, w *object.Win) error { return w.Unlock(rank) }

// WinLockAll implements MPI_Win_lock_all.
func (p *Part) WinLockAll(asserts int, w *object.Win) error { return w.LockAll(asserts) }

// WinUnlockAll implements MPI_Win_unlock_all.
func (p *Part) WinUnlockAll(w *object.Win) error { return w.UnlockAll() }

// WinFlush implements MPI_Win_flush.
func (p *Part) WinFlush(rank int, w *object.Win) error { return w.Flush(rank, false) }

// WinFlushLocal implements MPI_Win_flush_local.
func (p *Part) WinFlushLocal(rank int, w *object.Win) error { return w.Flush(rank, true) }

// WinFlushAll implements MPI_Win_flush_all.
func (p *Part) WinFlushAll(w *object.Win) error { return w.FlushAll(false) }

// WinFlushLocalAll implements MPI_Win_flush_local_all.
func (p *Part) WinFlushLocalAll(w *object.Win) error { return w.FlushAll(true) }

// WinSync implements MPI_Win_sync.
func (p *Part) WinSync(w *object.Win) error {
	w.Sync()
	return nil
}
