package rma

import (
	"math/bits"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A lock is first come, first served, so that writers do not starve. Kept strictly, that would deadlock:
//
//	reader A holds 0 and asks for 1, behind a writer that waits for B
//	reader B holds 1 and asks for 0, behind a writer that waits for A
//
// So a reader that has waited long enough passes a writer that is itself still waiting. Long enough is
// as long as that writer had waited before, so each such delay is more likely to let the writer in.
const leastPatience, mostPatience = time.Millisecond, time.Second

func weight(hold uint32) uint64 {
	if hold == Exclusive {
		return Writer
	}
	return Reader
}

// A turn is a place in the queue for a lock.
type turn struct {
	*Window
	*control
	hold   uint32
	before uint64        // the requests
	since  time.Duration // it began to wait; 0 if it has not
}

// now is the same clock for all ranks of a host.
func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // it cannot fail for this clock
	return time.Duration(t.Nano())
}

func (w *Window) request(c *control, hold uint32) turn {
	return turn{Window: w, control: c, hold: hold, before: atomic.AddUint64(&c.Requests, weight(hold)) - weight(hold)}
}

// writersGone reports whether every earlier writer has finished.
func (t *turn) writersGone() bool {
	return uint32(atomic.LoadUint64(&t.Completions)) == uint32(t.before)
}

func (t *turn) reached() bool {
	return t.hold == Shared && t.writersGone() || atomic.LoadUint64(&t.Completions) == t.before
}

// come reports whether the turn has come. If not, the next release wakes this rank.
func (t *turn) come() bool {
	if t.reached() {
		return true
	}
	if word, bit := &t.waiters[t.place/64], uint64(1)<<(t.place%64); word.Load()&bit == 0 {
		word.Or(bit)
		atomic.StoreUint32(&t.Wanted, 1)
	}
	return t.reached()
}

// granted reports whether the caller now holds the lock.
func (t *turn) granted() bool {
	if t.come() {
		return true
	}
	if t.since == 0 {
		t.since = now()
	}
	if t.hold == Shared {
		return t.passWriter()
	}
	if after := t.before + Writer; t.writersGone() && t.afterFirstWriter.Load() != after {
		t.firstWriterSince.Store(int64(t.since))
		t.afterFirstWriter.Store(after)
	}
	return false
}

// isWaiting reports whether the writer that has said after is the first, and does not hold the lock yet.
// One from 2^32 writers ago has the same number, but no place in the queue ahead of this turn.
func (t *turn) isWaiting(after, completions uint64) bool {
	return uint32(after) == uint32(completions)+1 && after != completions+Writer && after-completions <= t.before-completions
}

// passWriter takes back an earlier reader's completion, so that the first writer waits for this one's too.
func (t *turn) passWriter() bool {
	completions, after := atomic.LoadUint64(&t.Completions), t.afterFirstWriter.Load()
	patience := min(max(t.since-time.Duration(t.firstWriterSince.Load()), leastPatience), mostPatience)
	writerWaits := t.isWaiting(after, completions)
	waited := now() - t.since
	if !writerWaits || waited < patience || !atomic.CompareAndSwapUint64(&t.Completions, completions, completions-Reader) {
		if writerWaits {
			t.engine.ExpectChange(max(patience-waited, leastPatience))
		} else {
			t.engine.WakeWithin(max(waited, leastPatience)) // a writer may yet say that it waits
		}
		return false
	}
	t.moving++
	t.engine.Retry(&spentTurn{*t})
	return true
}

// A spentTurn is the place of a reader that has gone ahead. Later writers still count on it.
type spentTurn struct{ turn }

// Attempt implements p2p.Attempter.
func (t *spentTurn) Attempt() bool {
	if !t.come() {
		return false
	}
	t.release(t.control, t.hold)
	t.moving--
	return true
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
