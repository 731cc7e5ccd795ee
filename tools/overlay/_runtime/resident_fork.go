// This file is compiled into the Go runtime. The thread that forks stops the world first, and keeps its P.
// In the child the world stays stopped, and that P passes to whichever resident is entered.

package runtime

import _ "unsafe" // for go:linkname

var (
	forkStop worldStop
	forkedP  puintptr
)

//go:linkname stopForFork
func stopForFork() {
	forkStop = stopTheWorldGC(stwUnknown)
	// The monitor does not stop with the world. It must not be left half way through a claim on this resident.
	lock(&sched.sysmonlock)
	monitorPaused = true
	unlock(&sched.sysmonlock)
}

//go:linkname startAfterFork
func startAfterFork() {
	lock(&sched.sysmonlock)
	monitorPaused = false
	unlock(&sched.sysmonlock)
	startTheWorldGC(forkStop)
}

//go:linkname keepAfterFork
func keepAfterFork() {
	sched.lock = mutex{} // it may have been copied while held
	forkedP, memstats.enablegc = getg().m.p, false
	for mp := allm; mp != nil; mp = mp.alllink {
		mp.preemptoff = "forked"
	}
	sched.gcwaiting.Store(false)
	sched.sysmonwait.Store(false)
}

// takeForkedP needs no fence, since the front end lets a child's threads in one at a time.
func takeForkedP() {
	pp := residentOf(forkedP.ptr().m.ptr().curg).evict()
	pp.status = _Prunning
	pp.m.set(getg().m)
	getg().m.p.set(pp)
}
