package rma

import (
	"time"

	"dunlin/fabric/sys/clock"
)

// A target's lock is a ticket lock, so that writers (exclusive locks) do not starve among readers (shared ones).
// Strict order would deadlock:
//
//	reader A holds 0 and asks for 1, behind a writer that waits for B
//	reader B holds 1 and asks for 0, behind a writer that waits for A
//
// So a reader passes a writer that is itself still waiting, once the reader has waited as long as the writer had
// when the reader arrived. That delay grows from pass to pass, within these bounds, and so lets the writer in.
const minPassDelay, maxPassDelay = time.Millisecond, time.Second

// Both counters of a lock have writers in the low half and readers in the high half. A reader waits for
// the writers that asked before it, and a writer for everyone.
const oneWriter, oneReader = 1, 1 << 32

func increment(m mode) uint64 {
	if m == exclusive {
		return oneWriter
	}
	return oneReader
}

// A ticket is a place in the queue for a lock.
type ticket struct {
	*Window
	*control
	mode   mode
	before uint64        // control.requests before this one
	since  time.Duration // when it began to wait; 0 if it has not
}

// request joins the queue, and returns the earlier requests.
func (c *control) request(m mode) uint64 {
	return c.requests.Add(increment(m)) - increment(m)
}

// isFree reports whether those of the earlier requests that exclude this one have finished.
func (c *control) isFree(m mode, before uint64) bool {
	left := before - c.completions.Load()
	return left == 0 || m == shared && uint32(left) == 0
}

// writersGone reports whether every earlier writer has finished.
func (t *ticket) writersGone() bool {
	return uint32(t.completions.Load()) == uint32(t.before)
}

func (t *ticket) reached() bool { return t.isFree(t.mode, t.before) }

// reachedOrWatch reports whether the ticket's turn has come. If not, the next release wakes this rank.
func (t *ticket) reachedOrWatch() bool {
	if t.reached() {
		return true
	}
	t.watch(t.control)
	return t.reached()
}

// granted reports whether the caller now holds the lock.
func (t *ticket) granted() bool {
	if t.reachedOrWatch() {
		return true
	}
	if t.since == 0 {
		t.since = clock.Monotonic()
	}
	if t.mode == shared {
		return t.passWriter()
	}
	if after := t.before + oneWriter; t.writersGone() && t.afterFirstWriter.Load() != after {
		t.firstWriterSince.Store(int64(t.since))
		t.afterFirstWriter.Store(after)
	}
	return false
}

// isWaiting reports whether the writer that stored after, in afterFirstWriter, heads the queue and does not hold
// the lock yet. One from 2^32 writers ago has the same number, but is not between the head and this ticket.
func (t *ticket) isWaiting(after, completions uint64) bool {
	return uint32(after) == uint32(completions)+1 && after != completions+oneWriter && after-completions <= t.before-completions
}

// passWriter lets a reader in ahead of the first writer, if it has waited long enough. It takes back an earlier
// reader's completion, so that the writer waits for this reader too.
func (t *ticket) passWriter() bool {
	completions, after := t.completions.Load(), t.afterFirstWriter.Load()
	delay := min(max(t.since-time.Duration(t.firstWriterSince.Load()), minPassDelay), maxPassDelay)
	writerWaits := t.isWaiting(after, completions)
	waited := clock.Monotonic() - t.since
	if !writerWaits || waited < delay || !t.completions.CompareAndSwap(completions, completions-oneReader) {
		if writerWaits {
			t.engine.ExpectChange(max(delay-waited, minPassDelay))
		} else {
			t.engine.WakeWithin(max(waited, minPassDelay)) // a writer may yet say that it waits
		}
		return false
	}
	t.pending++
	t.engine.Retry(&skippedTicket{*t})
	return true
}

// A skippedTicket is that of a reader that has passed a writer. Later writers count it, so it is released when its turn comes.
type skippedTicket struct{ ticket }

// Attempt implements p2p.Attempter.
func (t *skippedTicket) Attempt() bool {
	if !t.reachedOrWatch() {
		return false
	}
	t.release(t.control, t.mode)
	t.pending--
	return true
}

func (w *Window) release(c *control, m mode) {
	c.completions.Add(increment(m))
	w.wake(c)
}
