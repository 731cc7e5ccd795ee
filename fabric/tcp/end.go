package tcp

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
)

const grace = fabric.Grace

var (
	errVanished  = fabric.ErrVanished
	errBadBuffer = errors.New("the buffer of a message is not all valid memory: check its address, count and datatype")
)

func (f *Fabric) lose(p fabric.Peer, host string, delay time.Duration, cause error) {
	if errors.Is(cause, unix.EFAULT) {
		cause = errBadBuffer
	}
	if g := f.guests; g != nil && !errors.Is(cause, errBadBuffer) {
		g.lose(g.guest(p), cause)
		return
	}
	f.fail(delay, fmt.Errorf("cannot talk to %s: %w", f.describe(p, host), cause))
}

func (f *Fabric) describe(p fabric.Peer, host string) string {
	if g := f.guests; g != nil && g.guest(p) != nil {
		return g.guest(p).name
	}
	return fmt.Sprintf("rank %d on %s", p, host)
}

// fail ends the job after a delay, unless the fabric is closed by then.
func (f *Fabric) fail(delay time.Duration, cause error) {
	f.thread.After(delay, func() {
		if !f.failing && !f.closed {
			f.failing = true
			f.errands.Go(func() { f.options.Fail(cause) }) // Abort needs the service thread
		}
	})
}

// Connected reports whether every call to a peer has been answered. The bell rings when that changes.
func (f *Fabric) Connected() bool {
	f.thread.Lock()
	defer f.thread.Unlock()
	return !f.dialling()
}

func (f *Fabric) dialling() bool {
	for _, l := range f.links {
		if l.dial != nil || l.shut && f.guests.guest(l.peer).anchored {
			return true
		}
	}
	return false
}

// Close implements fabric.Fabric. A socket that is closed while data comes in resets its connection,
// and loses what it has not sent. So each side says goodbye, and reads until the other has.
func (f *Fabric) Close() error {
	f.thread.Lock()
	f.closing = true
	for _, l := range f.links {
		f.flush(l)
	}
	f.thread.Unlock()
	for wakeup := f.options.Wakeup; ; {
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
	for _, l := range f.links {
		if l.fd >= 0 { // it was accepted at the last moment
			unix.Close(l.fd)
		}
	}
	for h := range f.handshakes {
		if h.isWatch {
			_, _ = send(h.fd, []byte{recordGoodbye}) // a peer that has gone needs none
		}
		unix.Close(h.fd)
	}
	f.closeListeners()
	return unix.Close(f.sockets)
}

func (f *Fabric) closeListeners() {
	for _, l := range f.listeners {
		unix.Close(l.fd)
	}
}

// parted reports whether nothing is left to wait for.
func (f *Fabric) parted() bool {
	f.thread.Lock()
	defer f.thread.Unlock()
	f.closed = f.guests != nil || f.aborted.Load() != nil || f.open.Load() == 0 && !f.dialling()
	return f.closed
}

type discard struct{}

func (discard) Frame(fabric.Peer, []byte) bool { return true }
func (discard) Lost(fabric.Peer, error)        {}
func (discard) Aborted(int)                    {}
