// Stop collects garbage while another goroutine enters a system call that never returns.
package main

import (
	"runtime"
	"syscall"
)

func main() {
	runtime.GOMAXPROCS(4)
	go func() {
		runtime.LateEntry.Store(runtime.LateEntryArmed)
		_, _ = syscall.Select(0, nil, nil, nil, nil)
	}()
	for runtime.LateEntry.Load() != runtime.LateEntryWaiting {
		runtime.Gosched()
	}
	runtime.GC()
}
