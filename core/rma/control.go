package rma

import (
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/core/mem"
)

// maxNear is the most ranks that can share memory.
const maxNear = 2048

// A control guards one target's memory. A target takes its own lock for the origins that cannot reach it.
type control struct {
	laneControl
	// The writer at the head of the queue says here what Completions will be after it, and since when it waits.
	afterFirstWriter atomic.Uint64
	firstWriterSince atomic.Int64
	_                [88]byte
	waiters          [maxNear / 64]atomic.Uint64 // by place
}

func controlOf(t *laneTarget) *control { return mem.At[control](t.Control) }

// latch makes an accumulate atomic. Its holder never waits for anything, but may have lost its processor.
func (c *control) latch() {
	const spins = 200
	for tries := 0; atomic.LoadUint32(&c.Latch) != 0 || !atomic.CompareAndSwapUint32(&c.Latch, 0, 1); tries++ {
		if tries > spins {
			_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}
}

func (c *control) unlatch() { atomic.StoreUint32(&c.Latch, 0) }
