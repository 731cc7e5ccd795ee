package p2p

import (
	"dunlin/core/site"
	"dunlin/fabric/sys/futex"
)

// Shared is what a process has before its engine, and shares with it.
type Shared struct {
	Lock futex.BiasedLock
}

// Unlocked runs f without the lock, and then restores *calling, which other holders may have changed.
func (s *Shared) Unlocked(calling *site.Call, f func()) {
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
