package main

func before(file, text, statement string) edit { return edit{file, text, statement + "\n" + text} }

func after(file, text, statement string) edit { return edit{file, text, text + "\n" + statement} }

// These add residents to the runtime: see _runtime/resident.go.
var residentEdits = []edit{
	after("runtime/runtime2.go", "lockedg         guintptr", "resident uintptr"),

	// The runtime evicts residents wherever it waits for a goroutine to stop, and scans them from a copy.
	before("runtime/proc.go", "if notetsleep(&sched.stopnote, 100*1000) {", "evictResidents()"),
	before("runtime/proc.go", "if notetsleep(&sched.safePointNote, 100*1000) {", "evictResidents()"),
	before("runtime/preempt.go", "\t\t\tosyield()", "evictResidents()"),
	before("runtime/proc.go", "if retake(now) != 0 {", "evictIdleResidents()"),
	{"runtime/proc.go", "pd.schedwhen+forcePreemptNS <= now {", "pd.schedwhen+forcePreemptNS <= now && !runsResident(pp) {"},
	after("runtime/mgcmark.go", "func scanstack(gp *g, gcw *gcWork) int64 {", "if scanEvicted(gp, gcw) { return 0 }"),

	{"runtime/stack.go", "new := stackalloc(uint32(newsize))", "new := allocStackFor(gp, newsize)"},
	{"runtime/stack.go", "stackfree(old)", "freeStackOf(gp, old)"},
	before("runtime/panic.go", "preprintpanics(&p)", "residentPanicked(e)"),

	// A collection waits for the call that a signal handler has interrupted, so the handler's must not wait for one.
	after("runtime/mgcmark.go", "func gcAssistAlloc(gp *g) {", "if collectionsHeld.Load() != 0 { return }"),
	before("runtime/mgc.go", "mp := acquirem()\n\tif gp := getg(); gp == mp.g0 ||", "if collectionsHeld.Load() != 0 { return }"),

	// There is a processor for each of the program's threads. The heap does not need a collector for each.
	{"runtime/mgc.go", "for gcBgMarkWorkerCount < gomaxprocs {", "for gcBgMarkWorkerCount < min(gomaxprocs, 4) {"},

	// These lead to all the runtime's arithmetic on floats that a resident can reach, and to other libraries'.
	after("runtime/mgc.go", "func gcStart(trigger gcTrigger) {", "defaultFloatingPoint()"),
	after("runtime/mgcmark.go", "func gcAssistAlloc(gp *g) {", "defaultFloatingPoint()"),
	after("runtime/mgcpacer.go", "func (c *gcControllerState) revise() {", "defaultFloatingPoint()"),
	after("runtime/mgcsweep.go", "func deductSweepCredit(spanBytes uintptr, callerSweepPages uintptr) {", "defaultFloatingPoint()"),
	after("runtime/proc.go", "func stopTheWorld(reason stwReason) worldStop {", "defaultFloatingPoint()"),
	after("runtime/cgocall.go", "func cgocall(fn, arg unsafe.Pointer) int32 {", "defaultFloatingPoint()"),
}
