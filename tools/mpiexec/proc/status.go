package proc

import "golang.org/x/sys/unix"

// The exit statuses for a program that does not start, as a shell has them.
const (
	StatusCannotRun = 126
	StatusNotFound  = 127
)

// SignalStatus returns the exit status by which a shell reports a death by sig.
func SignalStatus(sig unix.Signal) int { return 128 + int(sig) }
