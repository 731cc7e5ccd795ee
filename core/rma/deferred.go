package rma

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Deferred lists a process's locks that MPI_Win_lock has not waited for. Programs avoid deadlock by
// taking locks in one order, so a thread must really hold one before it asks for another.
type Deferred struct {
	Threads bool // may call MPI at once
	locks   []deferredLock
}

type deferredLock struct {
	*link
	thread int
}

func (d *Deferred) thread() int {
	if !d.Threads {
		return 0
	}
	return unix.Gettid()
}

func (d *Deferred) add(l *link) {
	d.locks = append(d.locks, deferredLock{l, d.thread()})
}

func (d *Deferred) remove(l *link) {
	d.locks = slices.DeleteFunc(d.locks, func(lock deferredLock) bool { return lock.link == l })
}

// settle waits for the calling thread's deferred lock, of which it has at most one.
func (d *Deferred) settle() {
	if len(d.locks) == 0 {
		return
	}
	thread := d.thread()
	if i := slices.IndexFunc(d.locks, func(lock deferredLock) bool { return lock.thread == thread }); i >= 0 {
		l := d.locks[i].link
		if d.remove(l); l.locked == 0 {
			l.dispatch(true, false)
		}
		l.push(completeThere)
		l.await(completeThere)
	}
}
