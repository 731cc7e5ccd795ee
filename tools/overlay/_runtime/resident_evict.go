// This file is compiled into the Go runtime. To evict a resident is to do entersyscall for it while its
// thread is outside Go, and to take its P. So a program that computes never holds up a collection.
//
// A thread stores its state and then loads claim, with no fence. The evictor stores claim, calls
// membarrier, which orders the other thread's accesses too, and then loads the state. So one of the two
// sees the other. Where membarrier does not work, claimFence sends each entry through a real fence.

package runtime

import (
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/runtime/syscall/linux"
	_ "unsafe" // for go:linkname
)

// The bits of resident.claim.
const (
	claimDeciding = 1 << iota // an evictor has yet to decide, so an entry must wait
	claimEvicted              // the goroutine is in a system call, as far as the runtime knows
	claimFence                // each entry must execute a fence
)

var (
	evictLock       mutex
	canFenceThreads bool // under evictLock
	monitorPaused   bool // under sched.sysmonlock
)

// fenceThreads fails if the kernel refuses membarrier, or the process has not registered for it.
func fenceThreads() bool {
	const membarrier, privateExpedited = 324*goarch.IsAmd64 + 283*goarch.IsArm64, 8
	_, _, errno := linux.Syscall6(membarrier, privateExpedited, 0, 0, 0, 0, 0)
	return errno == 0
}

// chooseFence needs evictLock.
func chooseFence(membarrierWorks bool) {
	canFenceThreads = membarrierWorks
	for r := firstResident(); r != nil; r = r.next {
		if membarrierWorks {
			r.claim.And(^uint32(claimFence))
		} else {
			r.claim.Or(claimFence)
		}
	}
}

// probeFence lets residents do without their own fence, once membarrier works.
//
//go:linkname probeFence
func probeFence() {
	lock(&evictLock)
	if !canFenceThreads && fenceThreads() {
		chooseFence(true)
	}
	unlock(&evictLock)
}

func isOutside(state uint32) bool { return state != ResidentInside }

// evictResidents is called wherever the runtime waits for a goroutine to stop.
//
//go:nowritebarrierrec
func evictResidents() { evictIf(func(r *resident) bool { return isOutside(atomic.Load(&r.state)) }) }

// evictIdleResidents is called by sysmon, the runtime's monitor thread. It evicts those that have been outside since it last looked, so that
// it can go to sleep.
//
//go:nowritebarrierrec
func evictIdleResidents() {
	if monitorPaused {
		return
	}
	probeFence()
	evictIf(func(r *resident) bool {
		state := atomic.Load(&r.state)
		if isOutside(state) && state&ResidentSeen == 0 {
			atomic.Cas(&r.state, state, state|ResidentSeen)
		}
		return state&ResidentSeen != 0
	})
}

//go:nowritebarrierrec
func evictIf(wanted func(*resident) bool) {
	lock(&evictLock)
	claimed := false
	for r := firstResident(); r != nil; r = r.next {
		if r.deciding = r.claim.Load()&claimEvicted == 0 && wanted(r); r.deciding {
			r.claim.Or(claimDeciding)
			claimed = true
		}
	}
	if claimed && canFenceThreads && !fenceThreads() {
		// A filter has been installed since. No store stays unseen for as long as this.
		chooseFence(false)
		usleep(1000)
	}
	for r := firstResident(); claimed && r != nil; r = r.next {
		if !r.deciding {
			continue
		}
		// A resident that has stopped the world for a fork keeps its P.
		if isOutside(atomic.Load(&r.state)) && r.g.ptr().lockedm.ptr().preemptoff == "" {
			handoffp(r.evict())
		}
		r.claim.And(^uint32(claimDeciding))
	}
	unlock(&evictLock)
}

// evict returns the P that the resident had. That goes first: nothing would take it from a goroutine that
// enters a system call this late in a stop.
//
//go:nowritebarrierrec
func (r *resident) evict() *p {
	gp := r.g.ptr()
	pp := gp.m.p.ptr()
	syscallingThread{gp: gp, mp: gp.m, pp: pp}.takeP()
	r.evicted, gp.preempt, gp.syscallsp = true, false, ^uintptr(0)
	casgstatus(gp, _Grunning, _Gsyscall)
	r.claim.Or(claimEvicted)
	return pp
}

// runsResident keeps the monitor from preempting one every 10 ms, which would only pass its P to another
// thread and back.
func runsResident(pp *p) bool {
	mp := pp.m.ptr()
	return mp != nil && mp.resident != 0
}
