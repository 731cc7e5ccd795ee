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

// abortConnected is Transport.AbortConnected.
func (f *Fabric) abortConnected(status int) {
	// The process will skip its exit handlers, one of which would have removed the library's file, if it has one.
	// That comes first, since the lock may never be free.
	_ = os.Remove(fileOf(f.endpoint.id()))
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, l := range f.links {
		if l.peer != f.self && !l.saidGoodbye {
			l.saidGoodbye = true
			f.sendControl(l, kindAbort, uint32(status))
		}
	}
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
	f.Drain(f)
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

// sayGoodbye is Transport.SayGoodbye.
func (f *Fabric) sayGoodbye() (done bool) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.Aborting() { // a send could wait for a peer that has left
		return true
	}
	if !f.closing {
		f.closing, f.closeLimit = true, limit.New(f.goodbyeTime)
	}
	done = true
	for _, l := range f.links {
		if !l.saidGoodbye && l.sending == 0 {
			l.saidGoodbye = true
			f.sendControl(l, kindGoodbye, 0)
		}
		done = done && (l.loss != nil || l.saidGoodbye && l.sending == 0 && l.heardGoodbye)
	}
	mustDeliver := f.waitsForEver && !f.broken && f.undelivered() != nil
	return done || f.closeLimit.Expired() && !mustDeliver
}

// undelivered names a peer that may still be waiting for this rank's messages.
func (f *Fabric) undelivered() error {
	for _, l := range f.links {
		if !l.saidGoodbye && !l.heardGoodbye && !f.Aborting() {
			return fmt.Errorf("rank %d has not taken its last messages in %d s, so it is stopped or the path to it is down (%s=0 waits for ever)",
				l.peer, f.goodbyeTime.Round(time.Second)/time.Second, settings.DeadHostSeconds.Name)
		}
	}
	return nil
}
