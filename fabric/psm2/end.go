//go:build cgo

package psm2

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
)

// abortTime is the longest that a rank puts off its exit to pass on an abort.
const abortTime = 500 * time.Millisecond

// Abort implements fabric.Fabric. A call that a signal has interrupted may hold the lock for good, and the
// library can wait for a dead peer. So another thread does the work, and this one gives up soon.
func (f *Fabric) Abort(status int) {
	told := make(chan struct{})
	go func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		f.aborted = &status
		for _, l := range f.links {
			if l.peer != f.self && !l.saidGoodbye {
				l.saidGoodbye = true
				f.control(l, kindAbort, uint32(status))
			}
		}
		close(told)
	}()
	deadline := limit.NewTimer(abortTime)
	defer deadline.Stop()
	select {
	case <-told:
	case <-deadline.C:
	}
	// The process will skip its exit handlers, one of which would have removed the library's file, if it has one.
	_ = os.Remove(fileOf(f.endpoint.id()))
}

// fileOf returns the file through which the library reaches an endpoint from the same host.
func fileOf(id uint64) string { return fmt.Sprintf("/dev/shm/psm2_shm.%d%016x0", os.Getuid(), id) }

func hasFile(id uint64) bool { return unix.Access(fileOf(id), unix.F_OK) == nil }

// checkAlive keeps the library from calling a neighbour whose file has gone, which can crash it.
func (f *Fabric) checkAlive(p fabric.Peer, id uint64) error {
	if job := f.setup.Job; !f.usesFiles || job.Host(int(p)) != job.Host(job.Rank()) || hasFile(id) {
		return nil
	}
	time.Sleep(fabric.Grace)
	return fmt.Errorf("its file %s is gone: it has ended, or a child that it forked has called exit and not _exit", fileOf(id))
}

// Close implements fabric.Fabric. The library drops what is under way, and waits for peers only for a second or
// two. So each side first finishes its sends, says goodbye, and polls until the other has. The last goodbye
// can be lost after its sender has gone, and the library resends for ever, so that wait has a limit.
func (f *Fabric) Close() error {
	f.lock.Lock()
	f.closing = true
	f.lock.Unlock()
	for wakeup, deadline := f.setup.Wakeup, limit.New(f.partingTime); ; {
		ticket := wakeup.Arm()
		idle := f.Poll(discard{}) == 0
		if f.part() || deadline.Expired() && !f.mustDeliver() {
			break
		}
		if idle {
			wakeup.Sleep(ticket, limit.Step)
		}
	}
	f.stopPump()
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.broken {
		return nil // that has been reported
	}
	f.broken = true
	if err := errors.Join(f.undelivered(), f.endpoint.close()); err != nil {
		return fmt.Errorf("cannot close PSM2: %w", err)
	}
	return nil
}

// part says the goodbyes that are due, and reports whether nothing is left to wait for.
func (f *Fabric) part() (parted bool) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.aborted != nil {
		return true
	}
	parted = true
	for _, l := range f.links {
		if !l.saidGoodbye && l.sending == 0 {
			l.saidGoodbye = true
			f.control(l, kindGoodbye, 0)
		}
		parted = parted && l.saidGoodbye && l.sending == 0 && l.heardGoodbye
	}
	return parted
}

// mustDeliver reports whether messages are left, which the setting says to wait for without a limit.
func (f *Fabric) mustDeliver() bool {
	f.lock.Lock()
	defer f.lock.Unlock()
	return f.waitsForEver && !f.broken && f.undelivered() != nil
}

// undelivered names a peer that may still be waiting for this rank's messages.
func (f *Fabric) undelivered() error {
	for _, l := range f.links {
		if !l.saidGoodbye && !l.heardGoodbye && f.aborted == nil {
			return fmt.Errorf("rank %d has not taken its last messages in %d s, so it is stopped or the path to it is down (%s=0 waits for ever)",
				l.peer, f.partingTime.Round(time.Second)/time.Second, settings.DeadHostSeconds.Name)
		}
	}
	return nil
}

type discard struct{}

func (discard) Frame(fabric.Peer, []byte) bool { return true }
func (discard) Lost(fabric.Peer, error)        {}
func (discard) Aborted(int)                    {}
