package instance

import (
	"cmp"
	"sync/atomic"

	"dunlin/core/std"
)

// ThreadLevels has the name of each level.
var ThreadLevels = map[int]string{
	std.THREAD_SINGLE: "MPI_THREAD_SINGLE", std.THREAD_FUNNELED: "MPI_THREAD_FUNNELED",
	std.THREAD_SERIALIZED: "MPI_THREAD_SERIALIZED", std.THREAD_MULTIPLE: "MPI_THREAD_MULTIPLE",
}

type threads struct {
	threadLevel int // of all users together
	mainThread  uintptr
	worldLevel  int // of MPI_Init
	worldThread uintptr

	// Below MPI_THREAD_MULTIPLE, one thread at a time owns communication. So calls can overlap only when
	// the owner changes, and nothing need be checked while it does not.
	overlapAllowed atomic.Bool
	owner          atomic.Uintptr
}

// ThreadLevel returns the level at which the instance works.
func (t *threads) ThreadLevel() int { return t.threadLevel }

// Threaded reports whether that is MPI_THREAD_MULTIPLE.
func (t *threads) Threaded() bool { return t.threadLevel == std.THREAD_MULTIPLE }

// Owns reports whether a thread may communicate without SwapOwner. It needs no lock.
func (t *threads) Owns(thread uintptr) bool {
	return t.owner.Load() == thread || t.overlapAllowed.Load()
}

// SwapOwner makes a thread the owner, and returns the last one. It needs no lock.
func (t *threads) SwapOwner(thread uintptr) uintptr { return t.owner.Swap(thread) }

// QueryThread implements MPI_Query_thread.
func (in *Instance) QueryThread() (int, error) {
	if in.worldPhase == Running {
		return in.worldLevel, nil
	}
	return in.threadLevel, nil
}

// IsThreadMain implements MPI_Is_thread_main.
func (in *Instance) IsThreadMain() (bool, error) {
	return in.thread() == cmp.Or(in.worldThread, in.mainThread), nil
}
