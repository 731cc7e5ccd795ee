package p2p

import (
	"dunlin/fabric/sys/futex"
)

// Shared is what a process has before its engine, and shares with it.
type Shared struct {
	Lock futex.BiasedLock
}

// A Call is the MPI call that holds the lock. The engine only keeps it with its thread.
type Call interface {
	// Name is the function's, as in "MPI_Recv".
	Name() string
	// Text is the name and the arguments that a reader can use.
	Text() string
	// Caller is the return address.
	Caller() uintptr
}

// Unlocked runs f without the lock, and then restores *calling, which other holders may have changed.
func (s *Shared) Unlocked(calling *Call, f func()) {
	call, thread, before := *calling, s.Lock.Holder(), futex.CurrentThread()
	if !s.Lock.TryLeave() {
		s.Lock.Unlock()
	}
	f()
	if futex.CurrentThread() != before { // a callback's fiber has moved, and the first thread may be using its bias
		thread = 0
	}
	if thread == 0 || !s.Lock.TryEnter(thread) {
		s.Lock.Enter(thread)
	}
	*calling = call
}
