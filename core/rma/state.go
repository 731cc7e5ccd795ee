package rma

// A laneWindow is one rank's state of a window. It is in Go's heap, where nothing moves.
type laneWindow struct {
	WinID   int32 // the handle
	Size    int32
	Targets uintptr // *[Size]Target
	Epoch   uint32
	Locks   uint32 // targets locked one by one
	Calls   uint32 // to flush or unlock
}

// The access epochs.
const (
	NoEpoch     = iota
	Locking     // MPI_Win_lock
	Fenced      // MPI_Win_fence, unless another kind follows
	Started     // MPI_Win_start
	FenceActive // after an access; this and the next open every target
	LockedAll
)

// A laneTarget is one member's part of a window.
type laneTarget struct {
	Base    uintptr
	Size    int64
	Unit    int64
	Control uintptr // *Control; 0 unless loads and stores reach the memory
	Hold    uint32
}

// How an origin holds a target.
const (
	Closed   = iota
	Expected // it is in the group of MPI_Win_start, and has not posted yet
	Posted
	Unchecked // locked with MPI_MODE_NOCHECK
	Shared
	Exclusive
)

// A laneControl is in memory that all who can reach the target directly share.
//
// Its lock is first come, first served. Each word counts writers in its low half and readers in its
// high half. A reader waits for the writers that asked before it, and a writer for everyone.
type laneControl struct {
	Requests, Completions uint64
	Wanted                uint32 // a waiter must be woken
	Latch                 uint32 // held for each accumulate
}

// What a lock adds to the words of a Control.
const (
	Writer = 1
	Reader = 1 << 32
)
