//go:build cgo

package verbs

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
)

// onGoodbye ends a link whose peer has all that it wanted, even if its acknowledgements have not come.
func (f *Fabric) onGoodbye(l *link) {
	for i, r := range l.sent.All() {
		f.finish(r.done, nil)
		l.sent.All()[i].done = nil
	}
	f.end(l, fabric.ErrClosed)
}

// end closes a link for good, and fails its transfers. Its queue pair stays until Close, so that no other gets its number.
func (f *Fabric) end(l *link, cause error) {
	l.ended, l.cause = true, cause
	f.stopDialling(l)
	for l.queue.Len() > 0 {
		f.spill.Put(l.queue.Pop().data)
		f.queued--
	}
	for l.sent.Len() > 0 {
		r := l.sent.Pop()
		f.retire(l, &r)
		f.finish(r.done, cause)
	}
	f.failTransfers(l)
	f.Wakeup().Wake()
}

// Close implements fabric.Fabric. A link is done with once the peer's device has acknowledged its goodbye,
// or the peer's own has come. So a rank does not wait for the others to close.
func (f *Fabric) Close() error {
	f.Drain(f)
	return f.release()
}

// sayGoodbye is Transport.SayGoodbye.
func (f *Fabric) sayGoodbye() (done bool) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	if !f.closing {
		f.closing = true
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
	}
	f.readMail() // it may hold a warning
	return !slices.ContainsFunc(f.used, func(l *link) bool { return l.closing && !l.ended })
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
