package tcp

import (
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// abortTime is the longest that a rank puts off its exit to pass on an abort.
const abortTime = 500 * time.Millisecond

// A herald takes an abort to the ranks that no connection leads to. Each rank calls its neighbours in
// a binary tree, whose service threads do the same, whatever their programs are doing.
type herald struct {
	spreading bool
	status    byte
	untold    int // neighbours that it has yet to reach or give up on
}

// Abort implements fabric.Fabric. It may run on top of a call that a signal has interrupted, which
// may hold the lock for good, and a peer may never read. So it gives up soon.
func (f *Fabric) Abort(status int) {
	for deadline := limit.New(abortTime); !deadline.Expired(); {
		if f.thread.TryLock() {
			done := f.announceAbort(status)
			if f.thread.Unlock(); done {
				return
			}
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: int64(time.Millisecond)}, nil)
	}
}

// announceAbort reports whether all that was buffered for connected peers is out, and the tree has been told.
func (f *Fabric) announceAbort(status int) (done bool) {
	f.spread(byte(status))
	f.failing, done = true, f.untold == 0
	for _, l := range f.links {
		if l.peer == f.self {
			continue
		}
		if !l.parting {
			l.parting = true
			f.record(l, recordAbort, int(uint8(status)), 0)
		}
		f.flush(l)
		done = done && l.head == l.tail
	}
	return done
}

func (f *Fabric) spread(status byte) {
	if f.spreading || f.closed || f.guests != nil {
		return
	}
	f.spreading, f.status = true, status
	for _, p := range []fabric.Peer{(f.self - 1) / 2, 2*f.self + 1, 2*f.self + 2} {
		if p != f.self && int(p) < f.job.Size() {
			f.untold++
			f.errands.Go(func() { f.tell(p) })
		}
	}
}

// tell waits for the launcher, so it runs without the lock.
func (f *Fabric) tell(p fabric.Peer) {
	theirs, err := f.lookUp(p)
	f.thread.Lock()
	defer f.thread.Unlock()
	if err != nil {
		f.untold--
		return
	}
	(&dial{Fabric: f, purpose: forAbort, peer: p, card: theirs}).start()
}

func (a *answer) answerAbort() {
	if a.say([]byte{accepted}) {
		a.await(1, func(status []byte) {
			a.close()
			a.aborted.CompareAndSwap(nil, new(int(status[0])))
			a.spread(status[0])
			a.options.Wakeup.Wake()
		})
	}
}
