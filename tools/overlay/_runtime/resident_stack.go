// This file is compiled into the Go runtime. A call starts on the program's own stack, as a C library's
// would. So debuggers and profilers see the program's frames above it, and a signal handler has the room
// that it expects. A call that needs more than a small window moves to a mapping of the resident's, in
// the way that any goroutine's stack grows. The system stack is another such mapping.
//
// A mapping is a guard page, room for the program's signal handlers, and the stack.

package runtime

import (
	"internal/goarch"
	"internal/runtime/syscall/linux"
	"unsafe"
)

const (
	residentWindow    = 8 << 10 // the smallest threads and coroutines have twice this
	residentRootFrame = 32      // residentEnter's, without its return address
	residentMinStack  = 256 << 10

	stackPreemptSigned = -int(^uintptr(0)-stackPreempt) - 1 // for assembly
)

// mapStack returns the zero stack if there is no memory.
func mapStack(size uintptr) stack {
	const noReserve, forStack = 0x4000, 0x20000
	const munlock, mprotect = 150*goarch.IsAmd64 + 229*goarch.IsArm64, 10*goarch.IsAmd64 + 226*goarch.IsArm64
	size = alignUp(size, physPageSize) + physPageSize
	memory, err := sysMmap(nil, size, _PROT_NONE, _MAP_ANON|_MAP_PRIVATE|noReserve|forStack, -1, 0)
	if err != 0 {
		return stack{}
	}
	// After mlockall, all the room for handlers would be made resident as soon as it was writable.
	linux.Syscall6(munlock, uintptr(memory), size, 0, 0, 0, 0)
	if _, _, errno := linux.Syscall6(mprotect, uintptr(memory)+physPageSize, size-physPageSize, _PROT_READ|_PROT_WRITE, 0, 0, 0); errno != 0 {
		sysMunmap(memory, size)
		return stack{}
	}
	sysNoHugePageOS(memory, size)
	return stack{uintptr(memory), uintptr(memory) + size}
}

func unmapStack(s stack) {
	if s.lo != 0 {
		sysMunmap(unsafe.Pointer(s.lo), s.hi-s.lo)
	}
}

// mapSystemStack replaces that stack, which holds nothing while the goroutine runs on its own.
func (r *resident) mapSystemStack(handlers uintptr) bool {
	room := mapStack(handlers + residentMinStack)
	if room.lo == 0 {
		return false
	}
	g0, old := r.g.ptr().m.g0, r.systemRoom
	g0.stack = stack{room.lo + physPageSize, room.hi}
	g0.stackguard0, g0.stackguard1, g0.sched.sp = g0.stack.lo+stackGuard, g0.stack.lo+stackGuard, room.hi-64
	r.systemRoom, r.handlers = room, handlers
	unmapStack(old)
	return true
}

// residentKeepRoom gives this resident's stacks room for signal handlers, if the limits allow.
//
//go:linkname residentKeepRoom
func residentKeepRoom(handlers uintptr) {
	if r := residentOf(getg()); handlers > r.handlers {
		r.mapSystemStack(handlers)
	}
}

// allocStackFor is stackalloc for a stack that grows.
func allocStackFor(gp *g, size uintptr) stack {
	r := residentOf(gp)
	if r == nil {
		return stackalloc(uint32(size))
	}
	// Undo copystack's count, since nothing counts the return to the program's stack.
	gcController.addScannableStack(getg().m.p.ptr(), int64(gp.stack.hi-gp.stack.lo)-int64(size))
	size = max(size, residentMinStack)
	if gp.stack.hi == r.spill.hi || r.spill.hi-r.spill.lo < r.handlers+size {
		r.outgrown = r.spill
		if r.spill = mapStack(r.handlers + size); r.spill.lo == 0 {
			r.spill = mapStack(size)
		}
		if r.spill.lo == 0 {
			throw("out of memory")
		}
	}
	// Valgrind would object to the holes in the frames, and to their going where the last call's have ended.
	used := gp.stack.hi - gp.sched.sp
	tellValgrindDefined(gp.sched.sp, used)
	tellValgrindDefined(r.spill.hi-used-stackGuard, used+stackGuard)
	return stack{r.spill.hi - size, r.spill.hi}
}

// freeStackOf is stackfree for a stack that has grown.
func freeStackOf(gp *g, old stack) {
	if r := residentOf(gp); r == nil {
		stackfree(old)
	} else {
		unmapStack(r.outgrown)
		r.outgrown = stack{}
	}
}
