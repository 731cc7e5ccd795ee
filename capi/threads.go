package main

import (
	"runtime"
	"sync/atomic"

	"dunlin/capi/resident"
)

// addProcessors keeps a processor of the runtime's for each resident, or one would wait for another that is
// spinning. The pool's last resident counts for the next thread, and one more is for the collector.
func addProcessors() {
	if wanted := len(callers) + 1; wanted > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(2 * wanted)
	}
}

var endingThreads atomic.Bool

// endIdleThreads ends the threads that the runtime has started to hand processors to many residents at once.
// By itself it ends a thread only with a goroutine that is locked to it.
func endIdleThreads() {
	const kept = 2
	if resident.IdleThreads() <= kept || endingThreads.Swap(true) {
		return
	}
	go func() {
		defer endingThreads.Store(false)
		for locked := make(chan struct{}); resident.IdleThreads() >= kept; <-locked {
			go func() {
				runtime.LockOSThread()
				locked <- struct{}{}
			}()
		}
	}()
}
