package job

import (
	"math"
	"time"

	"dunlin/fabric/sys/limit"
)

// A clock is for the deadlines of the state's goroutine. It stands still while the process is suspended, and
// keeps pace only while it is read at every limit.Step.
type clock struct{ rest limit.Limit }

const eternity = time.Duration(math.MaxInt64)

func newClock() clock { return clock{limit.New(eternity)} }

// now is never the zero time, and has nothing to do with the time of day.
func (c *clock) now() time.Time { return time.Unix(0, 0).Add(eternity - c.rest.Left()) }
