// Package instance holds what every part of a rank shares: its host program, its phase, the one lock, its
// connection to the job and the message engine. It knows no handle and no MPI call.
package instance

import (
	"fmt"

	"dunlin/core/check"
	"dunlin/core/connect"
	"dunlin/core/diag"
	"dunlin/core/dyn"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/fabric/sys/settings"
)

// An Instance is one rank's MPI library. Its fields and methods need the lock, unless they say otherwise.
type Instance struct {
	Shared p2p.Shared // has the lock
	// Calling is the call of the thread that has the lock. It is nil after Lock.
	Calling p2p.Call

	Host Host
	// ABI is "mpich", "openmpi" or "standard". It decides which mistakes are harmless: see core/lenience.
	ABI string
	// Page tells other processes what this one is doing. It may be nil.
	Page *diag.Page
	// Die ends the job. It is core/failure's, which lies above.
	Die func(message string)

	Connection *connect.Connection // nil until the process has joined its job
	Engine     *p2p.Engine         // nil until the fabrics are open
	Checks     *check.Monitor      // likewise
	Directory  *dyn.Directory      // nil until the process deals with another job

	Thorough bool // DUNLIN_CHECK
	Tolerant bool // DUNLIN_TOLERATE

	hasProgressThread bool
	lifeCycle
	threads
}

// Open prepares an instance that is still zero. It must not be moved afterwards.
func (in *Instance) Open(host Host, die func(message string)) {
	in.Host, in.Die, in.Shared.Lock.MayBias = host, die, in.mayBias
}

// ReadCheckSettings sets Thorough and Tolerant.
func (in *Instance) ReadCheckSettings() error {
	thorough, checkErr := settings.Check.Read(in.Host.Get)
	tolerant, tolerateErr := settings.Tolerate.Read(in.Host.Get)
	in.Thorough, in.Tolerant = thorough == 1, tolerant == 1
	return errs.First(checkErr, tolerateErr)
}

// Rank returns the process's rank in its job.
func (in *Instance) Rank() group.Process { return group.Process(in.Connection.Job.Rank()) }

// HasProgressThread reports whether StartProgressThread has been called.
func (in *Instance) HasProgressThread() bool { return in.hasProgressThread }

// StartProgressThread is called when the program first leaves work to go on in the background.
func (in *Instance) StartProgressThread() {
	if in.hasProgressThread {
		return
	}
	in.hasProgressThread = true
	in.Engine.StartProgressThread(func(cause error) { in.Die(fmt.Sprint("Dunlin's progress thread cannot go on: ", cause)) })
}
