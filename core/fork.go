package core

import (
	"dunlin/core/connect"
	"errors"
	"time"

	"dunlin/core/boot"
	"dunlin/fabric/sys/limit"
)

// LockWithin is Lock that gives up after a while, and reports whether it has the lock.
func (p *Process) LockWithin(wait time.Duration) bool {
	if p.shared.Lock.TryLock() {
		return true
	}
	taken, timer := make(chan struct{}), limit.NewTimer(wait)
	defer timer.Stop()
	go func() {
		p.Lock()
		select {
		case taken <- struct{}{}:
		case <-timer.C:
			p.Unlock()
		}
	}()
	select {
	case <-taken:
		return true
	case <-timer.C:
		return false
	}
}

// Forked cuts a child's copy of the rank off from all that it shares with its parent. An abort or
// a fatal error then ends only the child. It releases the lock.
func (p *Process) Forked() {
	p.Page, p.profile = nil, nil
	if p.connection != nil {
		p.connection = &connect.Connection{Job: childsJob{p.connection.Job}, Island: p.connection.Island}
	}
	p.Unlock()
}

// RefuseInChild says why a forked child's call fails. It runs no error handler, since exit handlers
// that the child has inherited often call MPI_Finalize.
func (p *Process) RefuseInChild(call string) {
	p.say(call + ": this process was forked after its parent first used MPI, so it can make only local calls (MPI_ERR_OTHER)")
}

// A childsJob knows what its parent did, and leaves the launcher to the parent.
type childsJob struct{ boot.Job }

var errForked = errors.New("a process that was forked from a rank cannot ask the launcher")

func (childsJob) Launched() bool                  { return false }
func (childsJob) Get(int, string) (string, error) { return "", errForked }
func (childsJob) Abort(int, string)               {}
func (childsJob) Leave(int, bool)                 {}
