package instance

import (
	"time"

	"dunlin/fabric/sys/limit"
)

// One lock guards a rank. A thread is known to it by the kernel's number for the thread.

// TryEnter takes the lock for a call if that is quick. It then also stands for Owns, and says that MPI is running.
// It fails after any Lock, until the thread has made some calls by Enter.
func (in *Instance) TryEnter(thread uintptr) bool { return in.Shared.Lock.TryEnter(thread) }

// TryLeave is Leave, if that is quick.
func (in *Instance) TryLeave() bool { return in.Shared.Lock.TryLeave() }

// Enter takes the lock for a call of the program's.
func (in *Instance) Enter(thread uintptr) { in.Shared.Lock.Enter(thread) }

// Leave ends what Enter or TryEnter began.
func (in *Instance) Leave() { in.Shared.Lock.Unlock() }

// Lock takes the lock for work that is no call of the program's.
func (in *Instance) Lock() {
	in.Shared.Lock.Lock()
	in.Calling = nil
}

// Unlock releases the lock.
func (in *Instance) Unlock() { in.Shared.Lock.Unlock() }

// Unlocked runs f without the lock, as the program's own code needs, which may call MPI.
func (in *Instance) Unlocked(f func()) {
	if in.Engine != nil {
		in.Engine.Unlocked(f)
	} else {
		in.Shared.Unlocked(&in.Calling, f)
	}
}

// LockWithin is Lock that gives up after a while, and reports whether it has the lock.
func (in *Instance) LockWithin(wait time.Duration) bool {
	if in.Shared.Lock.TryLock() {
		return true
	}
	taken, timer := make(chan struct{}), limit.NewTimer(wait)
	defer timer.Stop()
	go func() {
		in.Lock()
		select {
		case taken <- struct{}{}:
		case <-timer.C:
			in.Unlock()
		}
	}()
	select {
	case <-taken:
		return true
	case <-timer.C:
		return false
	}
}

// thread returns the number of the thread whose call has the lock.
func (in *Instance) thread() uintptr { return in.Shared.Lock.Holder() }

// mayBias keeps TryEnter's promise. A thread that takes over revokes the bias by entering.
func (in *Instance) mayBias(thread uintptr) bool {
	return in.phase == Running && (in.Owns(thread) || in.owner.CompareAndSwap(0, thread))
}
