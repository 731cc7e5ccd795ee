package rma

import (
	"math/bits"
	"sync/atomic"

	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// maxNear is the most ranks that can share memory.
const maxNear = 2048

// A control holds the lock and the latch of one target's memory. It lies where the near ranks share it, and the
// target takes both on behalf of the far ones. Each group of fields fills the pair of cache lines that a core fetches.
type control struct {
	requests, completions atomic.Uint64 // of the lock
	latched               uint64        // 1 during an accumulate
	// The writer at the head of the queue stores here what completions will be once it has released, and when it began to wait.
	afterFirstWriter atomic.Uint64
	firstWriterSince atomic.Int64
	_                [88]byte

	lockedAll uint64 // see bias
	_         [120]byte

	// The ranks that want a wake-up when the lock is released, or the target changes a signal or lockedAll.
	hasWaiters atomic.Uint64
	waiters    [maxNear / 64]atomic.Uint64 // a bit for each index in Window.near
	_          [120]byte
}

// latch takes the spin lock that makes an accumulate atomic. Its holder never waits for anything, but may have lost its processor.
func (c *control) latch() {
	if atomic.SwapUint64(&c.latched, 1) != 0 {
		c.contend()
	}
}

func (c *control) contend() {
	const spins = 200
	for tries := 0; atomic.LoadUint64(&c.latched) != 0 || atomic.SwapUint64(&c.latched, 1) != 0; tries++ {
		if tries > spins {
			futex.Yield()
		}
	}
}

func (c *control) unlatch() { mem.Publish(&c.latched, 0) }

// watch makes the next wake of c reach this rank. A waker that has only stored, with no barrier, can miss
// a rank that has just begun to watch. So that rank checks again before its first long sleep.
func (w *Window) watch(c *control) {
	if word, bit := &c.waiters[w.nearIndex/64], uint64(1)<<(w.nearIndex%64); word.Load()&bit == 0 {
		word.Or(bit)
		c.hasWaiters.Store(1)
	}
}

func (w *Window) wake(c *control) {
	if c.hasWaiters.Load() != 0 {
		w.wakeWaiters(c)
	}
}

func (w *Window) wakeWaiters(c *control) {
	c.hasWaiters.Store(0)
	for word := 0; word*64 < len(w.near); word++ {
		for set := c.waiters[word].Swap(0); set != 0; set &= set - 1 {
			w.engine.WakePeer(w.peer(w.near[word*64+bits.TrailingZeros64(set)]))
		}
	}
}
