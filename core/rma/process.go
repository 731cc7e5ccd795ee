package rma

import (
	"runtime"
	"sync/atomic"
)

// A Process is the state that one process's windows share.
type Process struct {
	Threads  bool // may call MPI at once
	deferred []deferredLock

	stored bool // to a target, since the last memory barrier
	owed   bool // those stores have been flushed, so they come before the next load from a target
	word   uint32
}

// completeStores is the flush of accesses to near targets. x86 keeps stores in order, so they precede whatever
// tells another rank of them. Only a load could overtake them, and so the barrier can wait for the next get.
func (p *Process) completeStores() {
	if p.owed = p.stored; runtime.GOARCH != "amd64" {
		p.barrier()
	}
}

func (p *Process) beforeLoad() {
	if p.owed {
		p.barrier()
	}
}

func (p *Process) barrier() {
	atomic.AddUint32(&p.word, 0)
	p.stored, p.owed = false, false
}
