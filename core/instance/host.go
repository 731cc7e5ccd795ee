package instance

import (
	"time"

	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/fabric/sys/futex"
)

// A Host is the program that a rank runs in.
type Host interface {
	boot.Env
	Set(name, value string)
	// Connect joins the job and opens the fabric.
	Connect(connect.Callbacks) (*connect.Connection, error)
	// Library names the file and the ABI that the program calls.
	Library() string
	// Launcher returns the path of Dunlin's mpiexec, and the program's environment.
	Launcher() (path string, env []string)
	// Started and Finished report that MPI can be used, and that it no longer can. Sessions may repeat
	// them.
	Started()
	Finished()
	Reached(Milestone)
	// OpensSessions reports whether the executable itself calls MPI_Session_init.
	OpensSessions() bool
	// Sleep is Event.Sleep, in such a way that a backtrace shows the program's own frames.
	Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration)
	// Threads returns how many the program has, or more.
	Threads() int
	// Print writes a line to stderr.
	Print(text string)
	// Flush writes out the program's buffered output.
	Flush()
	// Exit ends the process.
	Exit(status int)
	// Allocate and Release use C's allocator.
	Allocate(size int64) uintptr
	Release(address uintptr)
}

// A Milestone is what a Host must know of a process's life.
type Milestone uint8

// The milestones.
const (
	Initialized Milestone = iota // MPI_Init is done
	Finalized                    // MPI_Finalize is
	Unused                       // MPI has no user, and the process stays in its job: it must call Exit
)
