package futex

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The commands of membarrier(2).
const privateExpedited, registerPrivateExpedited = 8, 16

// fences says whether this process can use membarrier.
var fences atomic.Uint32

const (
	untried = iota
	unusable
	usable
)

// registrationDelay keeps short jobs short. In a process with several threads, registering takes tens of
// milliseconds, and the process cannot exit meanwhile.
const registrationDelay = 200 * time.Millisecond

// membarrier is a variable so that tests can refuse it.
var membarrier = func(command uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return errno == 0
}

// canFenceThreads reports whether fenceThreads is quick.
func canFenceThreads() bool {
	if fences.Load() == untried && fences.CompareAndSwap(untried, unusable) {
		if membarrier(privateExpedited) { // the process has registered
			fences.Store(usable)
		} else {
			time.AfterFunc(registrationDelay, registerForFences)
		}
	}
	return fences.Load() == usable
}

func registerForFences() {
	if membarrier(registerPrivateExpedited) && membarrier(privateExpedited) {
		fences.Store(usable)
	}
}

// fenceThreads acts as a memory barrier in every thread of the process.
func fenceThreads() {
	if !membarrier(privateExpedited) { // the program has installed a seccomp filter since
		fences.Store(unusable)
		time.Sleep(time.Millisecond) // no processor holds a store back for that long
	}
}
