// This file is compiled into the Go runtime. A resident is a goroutine with an M of its own, which runs
// one call at a time on whichever thread enters it. Between calls it has no frames, and yet stays
// _Grunning and keeps its P, so that entering it takes only plain loads and stores. When the runtime
// needs it to stop, the waiting side evicts it: see resident_evict.go.

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// A resident is outside the heap, and is never freed.
type resident struct {
	state uint32
	_     [ResidentFrontBytes - 4]byte

	claim    atomic.Uint32 // not 0 if the next entry must go through readmit
	switched uint32        // 1 if the thread is in the default floating-point mode, and the program's is in mode
	mode     uint32
	g        guintptr
	context  uintptr // the first argument of every call; its owner keeps it alive
	root     uintptr // the stack pointer of residentEnter, on the program's stack
	next     *resident

	frame, function uintptr // residentEnter keeps them here across readmit

	// While the resident is evicted, the collector scans these bytes in place of its stack.
	evicted    bool
	frames     stack
	deciding   bool // for the holder of evictLock
	frameCopy  uintptr
	systemRoom stack   // the mapping of the M's system stack
	spill      stack   // the mapping that a deep call moves to
	outgrown   stack   // the one before it, until the frames have been copied
	handlers   uintptr // the bytes that each mapping keeps for the program's signal handlers
}

var (
	residents     atomic.Uintptr // a list that only grows
	residentLeave uintptr        // the front end's function that runs a callback
	residentPanic func(context unsafe.Pointer, cause any)
)

func firstResident() *resident { return (*resident)(unsafe.Pointer(residents.Load())) }

//go:nosplit
func residentOf(gp *g) *resident {
	if mp := gp.lockedm.ptr(); mp != nil {
		return (*resident)(unsafe.Pointer(mp.resident))
	}
	return nil
}

// In resident_amd64.s.
func residentEnter()
func residentExit(r *resident, leave, function uintptr, args *[7]uintptr, sp uintptr) int32
func switchFloatingPoint(r *resident)

// tellValgrindDefined costs a few instructions without valgrind.
func tellValgrindDefined(address, size uintptr)

// residentNew returns a resident, evicted. Calls must not overlap.
//
//go:linkname residentNew
func residentNew() uintptr {
	debug.gcshrinkstackoff = 1 // the program's stack cannot be freed
	if extraMLength.Load() == 0 {
		oneNewExtraM()
	}
	mp, _ := getExtraM()
	gp := mp.curg
	r := (*resident)(persistentalloc(unsafe.Sizeof(resident{}), 64, &memstats.other_sys))
	r.g.set(gp)
	r.evicted = true
	mp.resident, mp.isExtraInC = uintptr(unsafe.Pointer(r)), false
	// Neither is used: the goroutine runs on the program's stack, and the runtime handles no signals.
	systemstack(func() {
		stackfree(gp.stack)
		stackfree(mp.gsignal.stack)
	})
	gp.stack, mp.gsignal.stack = stack{}, stack{}
	if !r.mapSystemStack(0) {
		throw("out of memory")
	}

	// What needm does.
	gp.syscallsp = ^uintptr(0)
	casgstatus(gp, _Gdeadextra, _Gsyscall)
	sched.ngsys.Add(-1)
	addGSyscallNoP(mp)

	lock(&evictLock)
	if r.claim.Store(claimEvicted); !canFenceThreads {
		r.claim.Or(claimFence)
	}
	r.next = firstResident()
	residents.Store(uintptr(unsafe.Pointer(r)))
	unlock(&evictLock)
	return uintptr(unsafe.Pointer(r))
}

//go:linkname residentEntry
func residentEntry() uintptr { return abi.FuncPCABI0(residentEnter) }

//go:linkname residentSetContext
func residentSetContext(r uintptr, context unsafe.Pointer) {
	(*resident)(unsafe.Pointer(r)).context = uintptr(context)
}

//go:linkname residentConnect
func residentConnect(leave uintptr, onPanic func(context unsafe.Pointer, cause any)) {
	residentLeave, residentPanic = leave, onPanic
}

// residentPanicked runs when nothing has recovered a panic. It saves each call a defer.
func residentPanicked(cause any) {
	if r := residentOf(getg()); r != nil && residentPanic != nil {
		residentPanic(unsafe.Pointer(r.context), cause)
	}
}

// readmit lets a resident whose claim is set run again, by exitsyscall if it has been evicted. It has no P until exitsyscall returns.
//
//go:nosplit
func readmit(r *resident) {
	atomic.Xchg(&r.state, ResidentInside) // the fence that membarrier otherwise stands for
	for r.claim.Load()&claimDeciding != 0 {
		osyield()
	}
	if r.claim.Load()&claimEvicted == 0 {
		return
	}
	if forkedP != 0 {
		systemstack(takeForkedP)
	}
	exitsyscall()
	r.evicted = false
	r.claim.And(^uint32(claimEvicted))
}

// residentInvoke calls a C function of the program's, and reports false if the goroutine is no resident.
//
// The program may never come back, or may move its stack's contents away meanwhile, as some coroutines do.
// So the collector gets a copy of the frames that are there. It cannot be precise, but moves nothing.
//
//go:linkname residentInvoke
func residentInvoke(function uintptr, args *[7]uintptr) (result int32, isResident bool) {
	r := residentOf(getg())
	if r == nil {
		return 0, false
	}
	if r.frameCopy == 0 {
		r.frameCopy = uintptr(persistentalloc(residentWindow, goarch.PtrSize, &memstats.other_sys))
	}
	return r.invoke(function, args), true
}

//go:nosplit
//go:noinline
func (r *resident) invoke(function uintptr, args *[7]uintptr) int32 {
	var sp uintptr // where the function runs; 0 for just below these frames
	r.frames = stack{sys.GetCallerSP(), getg().stack.hi}
	if size := r.frames.hi - r.frames.lo; r.frames.hi == r.root+residentRootFrame {
		memmove(unsafe.Pointer(r.frameCopy), unsafe.Pointer(r.frames.lo), size)
		r.frames = stack{r.frameCopy, r.frameCopy + size}
	} else {
		sp = r.root
	}
	result := residentExit(r, residentLeave, function, args, sp)
	if r.claim.Load() != 0 {
		readmit(r)
	}
	r.frames = stack{}
	return result
}

// scanEvicted stands in for scanstack, if it reports true.
func scanEvicted(gp *g, gcw *gcWork) bool {
	r := residentOf(gp)
	if r == nil || !r.evicted {
		return false
	}
	tellValgrindDefined(r.frames.lo, r.frames.hi-r.frames.lo) // frames have holes
	scanConservative(r.frames.lo, r.frames.hi-r.frames.lo, nil, gcw, nil)
	return true
}

// defaultFloatingPoint is fabric/sys/fpmode.Default. The runtime's own functions that use floats call it too.
//
//go:linkname defaultFloatingPoint
//go:nosplit
func defaultFloatingPoint() {
	if r := (*resident)(unsafe.Pointer(getg().m.resident)); r != nil && r.switched == 0 {
		switchFloatingPoint(r)
	}
}

// idleThreads returns how many of the runtime's own threads have nothing to do.
//
//go:linkname idleThreads
func idleThreads() int {
	lock(&sched.lock)
	idle := sched.nmidle
	unlock(&sched.lock)
	return int(idle)
}

var collectionsHeld atomic.Int32

//go:linkname holdCollections
func holdCollections(change int32) { collectionsHeld.Add(change) }
