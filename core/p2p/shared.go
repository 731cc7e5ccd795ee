package p2p

import "dunlin/fabric/futex"

// Shared is what a process has before its engine, and shares with it.
type Shared struct {
	Owner     uintptr // the one thread that may communicate, unless Threaded is Multiple
	Lock      futex.Mutex
	Threaded  uint32
	MaxBytes  uint32 // of a message in a Short frame
	Posted    uint32 // receives in the matcher
	Announced uint32 // unexpected messages whose senders wait for an answer
	Busy      uint32 // there is work that needs polling
}

// Multiple is Shared.Threaded when the program's threads may call MPI at once.
const Multiple = 1
