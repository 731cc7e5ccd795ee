// Package clock keeps the time for mpiexec's deadlines.
package clock

import (
	"math"
	"time"

	"dunlin/fabric/sys/limit"
)

// A Clock stands still while the process is suspended. It keeps pace only while it is read at every limit.Step.
type Clock struct{ rest limit.Limit }

const forever = time.Duration(math.MaxInt64)

// New starts a clock.
func New() *Clock { return &Clock{limit.New(forever)} }

// Now is never the zero time, and has nothing to do with the time of day.
func (c *Clock) Now() time.Time { return time.Unix(0, 0).Add(forever - c.rest.Left()) }

// Earliest treats the zero time as never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
