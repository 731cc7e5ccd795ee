package core

import (
	"fmt"
	"sync/atomic"

	"dunlin/core/p2p"
)

// Below MPI_THREAD_MULTIPLE, one thread at a time owns communication, and the lane serves only that one.
// So calls can overlap only when the owner changes, and nothing need be checked while it does not.
// A thread is known by its slot on the diagnosis page, which also says what it is doing.
// These methods run without the lock, which the other thread may hold.

// Owns reports whether a thread may communicate without TakeOver.
func (p *Process) Owns(slot uintptr) bool {
	return atomic.LoadUintptr(&p.shared.Owner) == slot || atomic.LoadUint32(&p.shared.Threaded) == p2p.Multiple
}

// TakeOver makes a thread the owner, or ends the job if the last owner is in a function that communicates.
func (p *Process) TakeOver(slot uintptr, communicates func(function uint16) bool) {
	theirs, inside := p.Page.Inside(atomic.SwapUintptr(&p.shared.Owner, slot))
	if !inside || !communicates(theirs.Function) {
		return
	}
	ours, known := p.Page.Inside(slot)
	p.overlap.Do(func() { // any other thread that sees one waits here for the end
		calls := "\n  " + p.Page.Describe(&theirs)
		if known {
			calls += "\n  " + p.Page.Describe(&ours)
		}
		p.dieOfMistake(fmt.Sprintf("two threads are communicating at once, which needs MPI_THREAD_MULTIPLE, and the program asked for %s (MPI_ERR_OTHER)%s",
			threadLevels[p.threadLevel], calls))
	})
}

// startService is called when the program first leaves work behind.
func (p *Process) startService() {
	if p.serviced {
		return
	}
	p.serviced = true
	p.engine.StartService(func() {
		if cause := recover(); cause != nil {
			p.Die(fmt.Sprintf("Dunlin's service thread cannot go on: %v", cause))
		}
	})
}
