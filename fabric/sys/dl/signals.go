package dl

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// WithSignalsBlocked runs calls that may start threads or open sockets. The threads inherit a mask that
// blocks every signal but those allowed, so they never take the program's, and no call is interrupted.
// The sockets do not take the place of a stdin, stdout or stderr that the program has closed.
func WithSignalsBlocked(calls func(), allowed ...unix.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, previous unix.Sigset_t
	blocked.Val[0] = ^uint64(0)
	// glibc needs 32 and 33 to reach every thread, for pthread_cancel and setuid.
	for _, signal := range append(allowed, 32, 33) {
		blocked.Val[0] &^= 1 << (signal - 1)
	}
	// These fail only on a bad argument.
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &previous)
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) }()

	for {
		placeholder, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		defer unix.Close(placeholder)
		if placeholder >= unix.Stderr {
			break
		}
	}
	calls()
}
