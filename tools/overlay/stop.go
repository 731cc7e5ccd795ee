package main

// A stop of the world takes the processors of goroutines in system calls only once, at its start. It misses one
// that has looked for a stop, but is not yet marked as in its call. If that call blocks, on a lock that the
// stopping thread holds for example, the stop lasts until the monitor wakes, in one or two minutes.
// So the stop looks again for as long as it waits.
var stopEdits = []edit{
	before("runtime/proc.go", "if notetsleep(&sched.stopnote, 100*1000) {", `for _, pp := range allp {
		if thread, ok := setBlockOnExitSyscall(pp); ok {
			thread.takeP()
			thread.resume()
			handoffp(pp)
		}
	}`),
}
