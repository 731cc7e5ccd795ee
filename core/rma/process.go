package rma

import (
	"runtime"
	"sync/atomic"
)

// A Process is the state that one process's windows share.
type Process struct {
	Threads  bool // may call MPI at once
	deferred []deferredLock

	stored bool   // to a target, since the last memory barrier
	word   uint32 // for the atomic instruction that is the memory barrier
}

// completeStores is the flush of accesses to near targets. On x86 only a store needs a barrier for that.
func (p *Process) completeStores() {
	if p.stored || runtime.GOARCH != "amd64" {
		p.memoryBarrier()
	}
}

func (p *Process) memoryBarrier() {
	atomic.AddUint32(&p.word, 0)
	p.stored = false
}
