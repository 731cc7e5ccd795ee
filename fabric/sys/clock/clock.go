// Package clock reads the clock that all processes of a host share. Package time's monotonic readings
// count from the start of each process.
package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// Monotonic returns CLOCK_MONOTONIC, which is also MPI_Wtime's clock.
func Monotonic() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // Linux always has it
	return time.Duration(t.Nano())
}
