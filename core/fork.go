package core

import (
	"errors"

	"dunlin/core/boot"
	"dunlin/core/connect"
)

// Forked cuts a child's copy of the rank off from all that it shares with its parent. An abort or
// a fatal error then ends only the child. It releases the lock.
func (p *Process) Forked() {
	p.Page = nil
	p.Diagnosis.Forked()
	if p.Connection != nil {
		p.Connection = &connect.Connection{Job: childsJob{p.Connection.Job}, MemoryDomain: p.Connection.MemoryDomain}
	}
	p.Unlock()
}

// RefuseInChild says why a forked child's call fails. It runs no error handler, since exit handlers
// that the child has inherited often call MPI_Finalize.
func (p *Process) RefuseInChild(call string) {
	p.Say(call + ": this process was forked after its parent first used MPI, so it can make only local calls (MPI_ERR_OTHER)")
}

// A childsJob knows what its parent did, and leaves the launcher to the parent.
type childsJob struct{ boot.Job }

var errForked = errors.New("a process that was forked from a rank cannot ask the launcher")

func (childsJob) Launched() bool { return false }

func (childsJob) Get(int, string) (string, error) { return "", errForked }

func (childsJob) Abort(int, string) {}

func (childsJob) Leave(int, bool) {}
