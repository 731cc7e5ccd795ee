package proc

import (
	"os/signal"

	"golang.org/x/sys/unix"
)

// EndingSignals are those that end a job.
var EndingSignals = []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM}

// Ignored returns the EndingSignals that this process ignores, as under nohup.
func Ignored() (ignored []unix.Signal) {
	for _, sig := range EndingSignals {
		if signal.Ignored(sig) {
			ignored = append(ignored, sig)
		}
	}
	return ignored
}

// Ignore makes this process and its children ignore some signals.
func Ignore(signals []unix.Signal) {
	for _, sig := range signals {
		signal.Ignore(sig)
	}
}

// IsJobControl reports whether a signal stops or continues a job.
func IsJobControl(sig unix.Signal) bool { return sig == unix.SIGTSTP || sig == unix.SIGCONT }
