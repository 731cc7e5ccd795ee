package rma

// An epoch is the kind of a window's access epoch.
type epoch uint8

// A new epoch of any kind may begin from the first two.
const (
	noEpoch     epoch = iota
	fenced            // MPI_Win_fence, with no access yet
	fenceActive       // after an access
	started           // MPI_Win_start
	locking           // MPI_Win_lock
	lockedAll
)

// Memory is one member's part of a window. Its Base is 0 where loads and stores do not reach it.
type Memory struct {
	Base       uintptr
	Size, Unit int64
}

// A target is what a rank keeps for each member.
type target struct {
	Memory
	control *control // nil unless loads and stores reach the memory
	link    *link    // nil until used
	mode    mode
}

// A mode is a target's state in the origin's access epoch. From posted on, it may be accessed at once.
type mode uint8

const (
	closed       mode = iota
	awaitingPost      // it is in the group of MPI_Win_start, and has not been seen to post
	posted
	noCheck // locked with MPI_MODE_NOCHECK
	shared
	exclusive
)
