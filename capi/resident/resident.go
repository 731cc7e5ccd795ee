// Package resident is the Go runtime's side of the way in from C. A resident is a goroutine that a thread
// of the program's enters without the runtime's help. tools/overlay adds these functions to the runtime,
// and its _runtime/resident.go explains them.
package resident

import "unsafe"

// New returns the address of a new resident. Calls must not overlap.
//
//go:linkname New runtime.residentNew
func New() uintptr

// SetContext sets the first argument of a resident's calls. The caller must keep it alive.
//
//go:linkname SetContext runtime.residentSetContext
func SetContext(resident uintptr, context unsafe.Pointer)

// Entry returns the address through which the front end enters a resident.
//
//go:linkname Entry runtime.residentEntry
func Entry() uintptr

// Connect gives the runtime frame.Link.Leave, and a function for a resident's panic, which must not return.
//
//go:linkname Connect runtime.residentConnect
func Connect(leave uintptr, onPanic func(context unsafe.Pointer, cause any))

// Invoke calls a C function on the program's stack, and in its floating-point mode. The function may make
// calls of its own, switch stacks or never return. On any other goroutine, Invoke does nothing.
//
//go:linkname Invoke runtime.residentInvoke
//go:noescape
func Invoke(function uintptr, args *[7]uintptr) (result int32, isResident bool)

// KeepRoom leaves that many bytes for signal handlers below the stacks of the calling resident's own.
//
//go:linkname KeepRoom runtime.residentKeepRoom
func KeepRoom(bytes uintptr)

// ProbeFence saves residents a fence on each entry, if membarrier works. The runtime also does so now and then.
//
//go:linkname ProbeFence runtime.probeFence
func ProbeFence()

// DefaultFloatingPoint implements fpmode.Default.
//
//go:linkname DefaultFloatingPoint runtime.defaultFloatingPoint
func DefaultFloatingPoint()

// HoldCollections adds to a count, and no collection starts while that is not 0.
//
//go:linkname HoldCollections runtime.holdCollections
func HoldCollections(change int32)

// IdleThreads returns how many of the runtime's own threads have nothing to do.
//
//go:linkname IdleThreads runtime.idleThreads
func IdleThreads() int

// StopWorld waits for any collection to end, and stops every other goroutine, for a fork. The calling
// resident may then leave Go and come back, but must not block.
//
//go:linkname StopWorld runtime.stopForFork
func StopWorld()

// StartWorld undoes StopWorld, on the same resident.
//
//go:linkname StartWorld runtime.startAfterFork
func StartWorld()

// KeepStopped makes a child's copy of the stopped runtime serve one thread at a time, for good. It never
// collects garbage or runs another goroutine.
//
//go:linkname KeepStopped runtime.keepAfterFork
func KeepStopped()
