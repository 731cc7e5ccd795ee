package rma

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A deferredLock is one that MPI_Win_lock has not waited for. Programs avoid deadlock by
// taking locks in one order, so a thread must really hold one before it asks for another.
type deferredLock struct {
	*link
	thread int
}

func (p *Process) thread() int {
	if !p.Threads {
		return 0
	}
	return unix.Gettid()
}

func (p *Process) deferLock(l *link) {
	p.deferred = append(p.deferred, deferredLock{l, p.thread()})
}

func (p *Process) undefer(l *link) {
	p.deferred = slices.DeleteFunc(p.deferred, func(lock deferredLock) bool { return lock.link == l })
}

// awaitDeferredLock waits for the calling thread's deferred lock, of which it has at most one.
func (p *Process) awaitDeferredLock() {
	if len(p.deferred) > 0 {
		p.awaitOwnDeferredLock()
	}
}

func (p *Process) awaitOwnDeferredLock() {
	thread := p.thread()
	if i := slices.IndexFunc(p.deferred, func(lock deferredLock) bool { return lock.thread == thread }); i >= 0 {
		l := p.deferred[i].link
		if p.undefer(l); l.locked == closed {
			l.sendBatch(header{}, true)
		}
		l.sendFor(remoteCompletion)
		l.await(remoteCompletion)
	}
}
