package core

// This file has the calls that open and close a window's epochs.

// WinFence implements MPI_Win_fence.
func (p *Process) WinFence(asserts int, w *Win) error { return w.Fence(asserts) }

// WinPost implements MPI_Win_post.
func (p *Process) WinPost(g *Group, asserts int, w *Win) error { return w.Post(g.Group, asserts) }

// WinStart implements MPI_Win_start.
func (p *Process) WinStart(g *Group, asserts int, w *Win) error { return w.Start(g.Group, asserts) }

// WinComplete implements MPI_Win_complete.
func (p *Process) WinComplete(w *Win) error { return w.Complete() }

// WinWait implements MPI_Win_wait.
func (p *Process) WinWait(w *Win) error {
	_, err := w.Wait(true)
	return err
}

// WinTest implements MPI_Win_test.
func (p *Process) WinTest(w *Win) (bool, error) { return w.Wait(false) }

// WinLock implements MPI_Win_lock.
func (p *Process) WinLock(lockType, rank, asserts int, w *Win) error {
	return w.Lock(lockType, rank, asserts)
}

// WinUnlock implements MPI_Win_unlock.
func (p *Process) WinUnlock(rank int, w *Win) error { return w.Unlock(rank) }

// WinLockAll implements MPI_Win_lock_all.
func (p *Process) WinLockAll(asserts int, w *Win) error { return w.LockAll(asserts) }

// WinUnlockAll implements MPI_Win_unlock_all.
func (p *Process) WinUnlockAll(w *Win) error { return w.UnlockAll() }

// WinFlush implements MPI_Win_flush.
func (p *Process) WinFlush(rank int, w *Win) error { return w.Flush(rank, false) }

// WinFlushLocal implements MPI_Win_flush_local.
func (p *Process) WinFlushLocal(rank int, w *Win) error { return w.Flush(rank, true) }

// WinFlushAll implements MPI_Win_flush_all.
func (p *Process) WinFlushAll(w *Win) error { return w.FlushAll(false) }

// WinFlushLocalAll implements MPI_Win_flush_local_all.
func (p *Process) WinFlushLocalAll(w *Win) error { return w.FlushAll(true) }

// WinSync implements MPI_Win_sync.
func (p *Process) WinSync(w *Win) error {
	w.Sync()
	return nil
}
