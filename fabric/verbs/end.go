//go:build cgo

package verbs

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// abortTime is the longest that a rank puts off its exit to pass on an abort.
const abortTime = 500 * time.Millisecond

// Abort implements fabric.Fabric. It may run on top of a call that a signal has interrupted, which may
// hold the lock for good. So it gives up soon.
func (f *Fabric) Abort(status int) {
	for deadline := limit.New(abortTime); !deadline.Expired(); {
		if f.thread.TryLock() {
			f.spread(status)
			done := f.unannounced == 0
			if f.thread.Unlock(); done {
				return
			}
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: int64(time.Millisecond)}, nil)
	}
}

func (f *Fabric) onAbort(status int) {
	if !f.spreading {
		f.aborted = &status
		f.spread(status)
	}
}

// spread tells this rank's neighbours in a binary tree, whose service threads do the same.
func (f *Fabric) spread(status int) {
	if f.spreading {
		return
	}
	f.spreading, f.failing = true, true
	for _, p := range []fabric.Peer{(f.self - 1) / 2, 2*f.self + 1, 2*f.self + 2} {
		if p != f.self && int(p) < len(f.links) {
			f.announce(letter{Kind: letterAbort, Value: int64(status)}, func() (fabric.Peer, bool) { return p, f.setup.Reaches(p) })
		}
	}
}

// onGoodbye ends a link whose peer has all that it wanted, even if its acknowledgements have not come.
func (f *Fabric) onGoodbye(l *link) {
	for _, r := range l.sent.All() {
		f.finish(r.done)
	}
	f.end(l)
}

// end closes a link for good. Its queue pair stays until Close, so that no other gets its number.
func (f *Fabric) end(l *link) {
	l.ended = true
	f.stopDialling(l)
	for l.queue.Len() > 0 {
		f.spill.Put(l.queue.Pop().data)
		f.queued--
	}
	for l.sent.Len() > 0 {
		r := l.sent.Pop()
		f.retire(l, &r)
	}
	for l.expected.Len() > 0 {
		if chunk := l.expected.Pop(); chunk.region != nil {
			f.unpin(chunk.region)
		}
	}
	f.setup.Wakeup.Wake()
}

// Close implements fabric.Fabric. A link is done with once the peer's device has acknowledged its goodbye,
// or the peer's own has come. So a rank does not wait for the others to close.
func (f *Fabric) Close() error {
	f.thread.Lock()
	for _, l := range f.used {
		if l.ready || l.queue.Len() > 0 {
			f.enqueue(l, kindGoodbye, nil)
			l.closing = true
		}
	}
	f.catchUp(false) // peers that have gone need none
	for _, l := range f.used {
		f.advance(l)
	}
	f.thread.Unlock()
	for wakeup := f.setup.Wakeup; ; {
		ticket := wakeup.Arm()
		idle := f.Poll(discard{}) == 0
		if f.parted() {
			break
		}
		if idle {
			wakeup.Sleep(ticket, time.Second)
		}
	}
	f.errands.Wait()
	f.thread.Stop()
	return f.release()
}

// parted reports whether nothing is left to wait for.
func (f *Fabric) parted() bool {
	f.thread.Lock()
	defer f.thread.Unlock()
	f.readMail() // it may hold a warning
	f.closed = f.spreading || !slices.ContainsFunc(f.used, func(l *link) bool { return l.closing && !l.ended })
	return f.closed
}

func (f *Fabric) release() (err error) {
	if f.device != nil {
		regions := slices.Collect(maps.Keys(f.regions)) // of windows that the program did not free
		if f.region != nil {
			regions = append(regions, f.region)
		}
		err = f.device.Close(regions...)
	}
	if f.mapping != nil {
		err = errors.Join(err, unix.Munmap(f.mapping))
	}
	return err
}

type discard struct{}

func (discard) Frame(fabric.Peer, []byte) bool { return true }
func (discard) Lost(fabric.Peer, error)        {}
func (discard) Aborted(int)                    {}
