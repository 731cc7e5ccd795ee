package main

import (
	"runtime"
	"sync/atomic"
	"time"

	"dunlin/capi/resident"
)

// addProcessors keeps a processor of the runtime's for each resident, or one would wait for another that is
// spinning. The pool's last resident counts for the next thread, and one more is for the collector.
func addProcessors() {
	if wanted := len(callers) + 1; wanted > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(2 * wanted)
	}
}

// threadsEnded counts the program's, and is 0 unless trimThreads is running.
var threadsEnded atomic.Int64

func noteThreadEnd() {
	if threadsEnded.Add(1) == 1 {
		go trimThreads()
	}
}

// trimThreads ends the threads that the runtime has started to hand processors to many residents at once.
// It keeps looking for a while: some are not idle yet, and evicting the ended threads' residents starts more.
func trimThreads() {
	const tolerated, kept = 4, 2
	for {
		ended := threadsEnded.Load()
		time.Sleep(time.Second)
		if resident.IdleThreads() > tolerated {
			endIdleThreads(kept)
		} else if threadsEnded.CompareAndSwap(ended, 0) {
			return
		}
	}
}

// endIdleThreads relies on the runtime ending a thread with a goroutine that is locked to it.
func endIdleThreads(kept int) {
	for locked := make(chan struct{}); resident.IdleThreads() >= kept; <-locked {
		go func() {
			runtime.LockOSThread()
			locked <- struct{}{}
		}()
	}
}
