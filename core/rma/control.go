package rma

import (
	"math/bits"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/core/lane"
	"dunlin/core/mem"
)

// maxNear is the most ranks that can share memory.
const maxNear = 2048

// A control guards one target's memory. A target takes its own lock for the origins that cannot reach it.
type control struct {
	lane.Control
	_       [104]byte
	waiters [maxNear / 64]atomic.Uint64 // by place
}

func controlOf(t *lane.Target) *control { return mem.At[control](t.Control) }

func weight(hold uint32) uint64 {
	if hold == lane.Exclusive {
		return lane.Writer
	}
	return lane.Reader
}

// A turn is a place in the queue for a lock.
type turn struct {
	hold   uint32
	before uint64 // the requests
}

func (c *control) request(hold uint32) turn {
	return turn{hold, atomic.AddUint64(&c.Requests, weight(hold)) - weight(hold)}
}

func (c *control) reached(t turn) bool {
	completions := atomic.LoadUint64(&c.Completions)
	return completions == t.before || t.hold == lane.Shared && uint32(completions) == uint32(t.before)
}

// granted reports whether a turn has come. If not, the next release wakes this rank.
func (w *Window) granted(c *control, t turn) bool {
	if c.reached(t) {
		return true
	}
	if word, bit := &c.waiters[w.place/64], uint64(1)<<(w.place%64); word.Load()&bit == 0 {
		word.Or(bit)
		atomic.StoreUint32(&c.Wanted, 1)
	}
	return c.reached(t)
}

func (w *Window) release(c *control, hold uint32) {
	atomic.AddUint64(&c.Completions, weight(hold))
	w.wakeWaiters(c)
}

func (w *Window) wakeWaiters(c *control) {
	if atomic.LoadUint32(&c.Wanted) == 0 {
		return
	}
	atomic.StoreUint32(&c.Wanted, 0)
	for word := 0; word*64 < len(w.near); word++ {
		for set := c.waiters[word].Swap(0); set != 0; set &= set - 1 {
			w.engine.Nudge(w.Comm.Local.Group.Process(int(w.near[word*64+bits.TrailingZeros64(set)])))
		}
	}
}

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
