package futex

import (
	"sync/atomic"
	"time"
)

// A BiasedLock is a lock that costs a few plain loads and stores while only one thread uses it.
//
// That thread has the bias. It enters by storing inside and then checking that it still has the bias.
// Any other takes the mutex, clears the bias, calls membarrier, and waits until the first is not inside.
// membarrier orders the first thread's store and load too, so that thread needs no fence.
//
// A thread is named by a number that no other running thread has. The zero value is an unlocked lock.
type BiasedLock struct {
	bias  atomic.Pointer[bias] // the latest; it changes only under the mutex
	mutex Mutex
	share uint32 // the holder's part of the mutex's value: Held, or Free if it entered by the bias
	// MayBias, if set, runs under the lock and can deny a thread the bias.
	MayBias func(thread uintptr) bool

	urgent atomic.Int32 // threads that wait in Lock

	holder      uintptr // the thread that has the lock, or last had it; 0 after Lock
	entries     uint64  // by the mutex, of named threads
	streak      int     // of the holder's entries, with no other thread's between
	contested   bool    // the last two revocations were close together
	revokedAt   time.Time
	revocations int

	seenEntries uint64 // by Used
}

// A bias is never passed to another thread, since its own may be about to store inside at any time.
type bias struct {
	thread uintptr // owner, or 0 once revoked
	state  uint32
	owner  uintptr
}

// The states of a bias.
const (
	unused = iota // since the last Used
	inside
	outside
)

// A revocation costs as much as several hundred entries by the mutex. So if revocations come closer
// together than contestedWithin, a thread has to make that many in a row to get the bias back.
const (
	shortStreak, longStreak = 16, 1024
	contestedWithin         = 200 * time.Microsecond
)

// TryEnter takes the lock if thread has the bias. thread must not be 0.
func (l *BiasedLock) TryEnter(thread uintptr) bool {
	if b := l.bias.Load(); b != nil {
		if atomic.LoadUintptr(&b.thread) == thread {
			if storeRelease(&b.state, inside); atomic.LoadUintptr(&b.thread) != 0 {
				return true
			}
			storeRelease(&b.state, outside)
		}
	}
	return false
}

// TryLeave releases the lock if its holder has the bias.
func (l *BiasedLock) TryLeave() bool {
	if b := l.bias.Load(); b != nil {
		if atomic.LoadUintptr(&b.thread) != 0 {
			storeRelease(&b.state, outside)
			return true
		}
	}
	return false
}

// Enter takes the lock for a thread, which may earn the bias that way. For thread 0 it is Lock.
func (l *BiasedLock) Enter(thread uintptr) {
	const mostYields = 100
	if thread == 0 {
		l.Lock()
	} else if !l.TryEnter(thread) {
		// A thread that enters in a loop would always be back before a sleeper had woken.
		for yields := 0; l.urgent.Load() > 0 && yields < mostYields; yields++ {
			Yield()
		}
		l.mutex.Lock()
		l.exclude(thread)
		l.entries++
	}
}

// Lock takes the lock for a thread that seldom needs it, ahead of those that call Enter.
func (l *BiasedLock) Lock() {
	if !l.mutex.TryLock() {
		l.urgent.Add(1)
		l.mutex.Lock()
		l.urgent.Add(-1)
	}
	l.exclude(0)
}

// TryLock is Lock if the lock is free.
func (l *BiasedLock) TryLock() bool {
	if !l.mutex.TryLock() {
		return false
	}
	if b := l.bias.Load(); b != nil {
		if l.revoke(b); atomic.LoadUint32(&b.state) == inside {
			l.mutex.Unlock()
			return false
		}
	}
	l.hold(0)
	return true
}

// exclude follows the taking of the mutex, and returns once no thread is inside by the bias.
func (l *BiasedLock) exclude(thread uintptr) {
	const longestSleep = 10 * time.Millisecond
	if b := l.bias.Load(); b != nil {
		l.revoke(b)
		// A thread that passed TryLeave's check just before the revocation wakes nobody.
		for sleep := 50 * time.Microsecond; atomic.LoadUint32(&b.state) == inside; sleep = min(2*sleep, longestSleep) {
			wait(&b.state, inside, sleep)
		}
	}
	l.hold(thread)
}

func (l *BiasedLock) hold(thread uintptr) {
	if l.share = Held; l.holder != thread {
		l.holder, l.streak = thread, 0
	}
	l.streak++
}

func (l *BiasedLock) revoke(b *bias) {
	if atomic.LoadUintptr(&b.thread) == 0 {
		return
	}
	atomic.StoreUintptr(&b.thread, 0)
	fenceThreads()
	now := time.Now()
	l.contested, l.revokedAt = now.Sub(l.revokedAt) < contestedWithin, now
	l.revocations++
}

// Unlock releases the lock, however it was taken.
func (l *BiasedLock) Unlock() {
	switch {
	case l.share == Held:
		if l.share = Free; l.earnsBias() {
			l.grant()
		}
		l.mutex.Unlock()
	case !l.TryLeave():
		state := &l.bias.Load().state
		atomic.StoreUint32(state, outside)
		wake(state, 1)
	}
}

func (l *BiasedLock) earnsBias() bool {
	if l.holder == 0 || l.streak < shortStreak || l.contested && l.streak < longStreak {
		return false
	}
	l.streak = 0
	return !l.mutex.Wanted() && (l.MayBias == nil || l.MayBias(l.holder)) && canFenceThreads()
}

func (l *BiasedLock) grant() {
	if b := l.bias.Load(); b != nil && b.owner == l.holder {
		atomic.StoreUintptr(&b.thread, l.holder)
	} else {
		l.bias.Store(&bias{thread: l.holder, owner: l.holder})
	}
}

// Unbias has the holder give up the bias, so that MayBias is asked again.
func (l *BiasedLock) Unbias() {
	if b := l.bias.Load(); b != nil {
		atomic.StoreUintptr(&b.thread, 0)
	}
}

// Holder returns the thread that the holder passed to Enter.
func (l *BiasedLock) Holder() uintptr { return l.holder }

// Wanted tells the holder whether another thread may be waiting for the lock.
func (l *BiasedLock) Wanted() bool { return atomic.LoadUint32((*uint32)(&l.mutex)) > l.share }

// Used reports whether a named thread has had the lock since the last call. It is a hint, for one
// observer that need not hold the lock.
//
//go:norace
func (l *BiasedLock) Used() bool {
	entries, b := l.entries, l.bias.Load()
	used := entries != l.seenEntries
	l.seenEntries = entries
	if b != nil && atomic.LoadUint32(&b.state) != unused {
		atomic.CompareAndSwapUint32(&b.state, outside, unused)
		return true
	}
	return used
}
