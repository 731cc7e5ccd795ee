// Package futex has the things that threads sleep on: an event, which other processes can share, and locks.
package futex

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const opWait, opWake = 0, 1

// wait sleeps while *word is value. Callers check again afterwards, so EINTR is just a wake-up.
func wait(word *uint32, value uint32, timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
}

func wake(word *uint32, threads int) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWake, uintptr(threads))
}

// Yield offers the processor to other threads. It is a real call, so that the runtime can stop a loop of them.
//
//go:noinline
func Yield() { _, _ = unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// An Event wakes a process's sleeping threads. It is odd while armed, and only ever counts up,
// so a thread that is slow to fall asleep cannot miss a Wake.
type Event uint32

// Arm makes the next Wake end a Sleep on the returned ticket. Look for work between the two.
func (e *Event) Arm() (ticket uint32) { return atomic.OrUint32((*uint32)(e), 1) | 1 }

// Armed reports whether a thread is asleep on the event, or about to be.
func (e *Event) Armed() bool { return atomic.LoadUint32((*uint32)(e))&1 != 0 }

// Count returns a ticket without arming the event. A Sleep on it ends at the first Wake after an Arm.
func (e *Event) Count() (ticket uint32) { return atomic.LoadUint32((*uint32)(e)) }

// Disarm undoes Arm. Threads that are asleep stay so until the first Wake after another Arm.
func (e *Event) Disarm() {
	if ticket := e.Count(); ticket&1 != 0 {
		atomic.CompareAndSwapUint32((*uint32)(e), ticket, ticket+1)
	}
}

// Sleep returns once there has been a Wake since Arm, or after the timeout, or for no reason.
func (e *Event) Sleep(ticket uint32, timeout time.Duration) { wait((*uint32)(e), ticket, timeout) }

// Wake wakes every sleeper. It costs one load when there is none.
func (e *Event) Wake() {
	if ticket := atomic.LoadUint32((*uint32)(e)); ticket&1 != 0 {
		e.wake(ticket)
	}
}

func (e *Event) wake(ticket uint32) {
	if atomic.CompareAndSwapUint32((*uint32)(e), ticket, ticket+1) {
		wake((*uint32)(e), math.MaxInt32)
	}
}

// A Mutex is a lock in one word.
type Mutex uint32

// The states of a Mutex.
const (
	Free = iota
	Held
	Contended
)

// Lock takes the mutex.
func (m *Mutex) Lock() {
	if !atomic.CompareAndSwapUint32((*uint32)(m), Free, Held) {
		m.contend()
	}
}

// TryLock takes the mutex if it is free.
func (m *Mutex) TryLock() bool { return atomic.CompareAndSwapUint32((*uint32)(m), Free, Held) }

func (m *Mutex) contend() {
	const spins = 500 // about as long as a call that does not wait holds the lock
	word := (*uint32)(m)
	for atomic.SwapUint32(word, Contended) != Free {
		for i := 0; i < spins && atomic.LoadUint32(word) != Free; i++ {
		}
		wait(word, Contended, time.Hour)
	}
}

// Unlock releases the mutex.
func (m *Mutex) Unlock() {
	if atomic.SwapUint32((*uint32)(m), Free) == Contended {
		wake((*uint32)(m), 1)
	}
}

// Wanted reports whether another thread may be waiting for the mutex.
func (m *Mutex) Wanted() bool { return atomic.LoadUint32((*uint32)(m)) == Contended }
