package main

// For capi/world. The thread that stops the world keeps its processor. In a child, the scheduler's lock
// may have been copied while held, and a thread that enters takes that processor from the last.
var forkEdits = []edit{
	{"runtime/proc.go", "func stopTheWorldGC(", `var forkStop worldStop
var forkedP puintptr

//go:linkname stopForFork
func stopForFork() { forkStop = stopTheWorldGC(stwUnknown) }

//go:linkname startAfterFork
func startAfterFork() { startTheWorldGC(forkStop) }

//go:linkname keepAfterFork
func keepAfterFork() {
	sched.lock, forkedP, memstats.enablegc = mutex{}, getg().m.p, false
	// Another thread of the parent's may have had the list of spare Ms locked, or not yet replaced the last.
	if extraM.Load() <= 1 {
		extraM.Store(0)
		extraMLength.Store(0)
		extraMWaiters.Store(0)
		oneNewExtraM()
	}
	for mp := allm; mp != nil; mp = mp.alllink {
		mp.preemptoff = "forked"
	}
	sched.gcwaiting.Store(false)
	sched.sysmonwait.Store(false)
}

func stopTheWorldGC(`},
	{"runtime/proc.go", "func exitsyscallTryGetP(oldp *p) *p {", `func exitsyscallTryGetP(oldp *p) *p {
	if pp := forkedP.ptr(); pp != nil {
		pp.m.ptr().p, pp.m, pp.status = 0, 0, _Pidle
		return pp
	}`},
}
