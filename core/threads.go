package core

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// A thread is known by the kernel's number for it. The diagnosis page says what it is doing.

// TryEnter takes the lock for a call if that is quick. It then also stands for Owns and CheckRunning.
// It fails after any Lock, until the thread has made some calls by Enter.
func (p *Process) TryEnter(thread uintptr) bool { return p.shared.Lock.TryEnter(thread) }

// TryLeave is Leave, if that is quick.
func (p *Process) TryLeave() bool { return p.shared.Lock.TryLeave() }

// Enter takes the lock for a call of the program's.
func (p *Process) Enter(thread uintptr) { p.shared.Lock.Enter(thread) }

// Leave ends what Enter or TryEnter began.
func (p *Process) Leave() { p.shared.Lock.Unlock() }

// Lock takes the lock for work that is no call of the program's.
func (p *Process) Lock() {
	p.shared.Lock.Lock()
	p.Calling = nil
}

// Unlock releases the lock.
func (p *Process) Unlock() { p.shared.Lock.Unlock() }

// Unlocked runs the program's own code, which may call MPI.
func (p *Process) Unlocked(f func()) {
	if p.engine != nil {
		p.engine.Unlocked(f)
	} else {
		p.shared.Unlocked(&p.Calling, f)
	}
}

// thread returns the number of the thread whose call has the lock.
func (p *Process) thread() uintptr { return p.shared.Lock.Holder() }

// mayBias keeps TryEnter's promise. A thread that takes over revokes the bias by entering.
func (p *Process) mayBias(thread uintptr) bool {
	return p.phase == running && (p.Owns(thread) || p.overlap.owner.CompareAndSwap(0, thread))
}

// Below MPI_THREAD_MULTIPLE, one thread at a time owns communication. So calls can overlap only when
// the owner changes, and nothing need be checked while it does not.
type overlap struct {
	allowed atomic.Bool
	owner   atomic.Uintptr
	report  sync.Once
}

// Owns reports whether a thread may communicate without TakeOver. It needs no lock.
func (p *Process) Owns(thread uintptr) bool {
	return p.overlap.owner.Load() == thread || p.overlap.allowed.Load()
}

// TakeOver makes a thread the owner, or ends the job if the last owner is in a function that communicates.
// It runs without the lock, which that thread may hold.
func (p *Process) TakeOver(thread uintptr, communicates func(function uint16) bool) {
	theirs, inside := p.Page.Inside(p.overlap.owner.Swap(thread))
	if !inside || !communicates(theirs.Function) {
		return
	}
	ours, known := p.Page.Inside(thread)
	p.overlap.report.Do(func() { // any other thread that sees one waits here for the end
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
	p.engine.StartProgressThread(func(cause error) { p.Die(fmt.Sprintf("Dunlin's service thread cannot go on: %v", cause)) })
}
