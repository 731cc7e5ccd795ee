package instance

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Phase says whether MPI can be used.
type Phase uint8

// The phases. MPI_Init and each open session count as one user of the instance.
const (
	Unstarted  Phase = iota
	Idle             // in the job, with no user
	Connecting       // a session is open, and no call has needed the fabrics yet
	Running
	Finished
)

type lifeCycle struct {
	phase      Phase
	worldPhase Phase
	users      int

	inFinalBarrier bool
	finalBarriers  int
}

// Phase returns the instance's phase.
func (l *lifeCycle) Phase() Phase { return l.phase }

// WorldPhase returns the phase of MPI_Init's use alone: Unstarted, Running or Finished.
func (l *lifeCycle) WorldPhase() Phase { return l.worldPhase }

// Users returns their number.
func (l *lifeCycle) Users() int { return l.users }

// FinalBarriers returns how many of MPI_Finalize's barriers the rank has passed, and whether it is in one.
// A job with sessions may have several.
func (l *lifeCycle) FinalBarriers() (passed int, inside bool) {
	return l.finalBarriers, l.inFinalBarrier
}

// InFinalBarrier runs such a barrier.
func (l *lifeCycle) InFinalBarrier(barrier func()) {
	l.inFinalBarrier = true
	barrier()
	l.inFinalBarrier, l.finalBarriers = false, l.finalBarriers+1
}

// Connected reports whether the fabrics are open and in use.
func (in *Instance) Connected() bool { return in.Engine != nil && in.phase != Finished }

// Joined notes that the process is in its job.
func (in *Instance) Joined() { in.phase = Idle }

// BeginWorld is AddUser for MPI_Init.
func (in *Instance) BeginWorld(threadLevel int) {
	in.worldPhase, in.worldLevel, in.worldThread = Running, threadLevel, in.thread()
	in.AddUser(threadLevel)
}

// EndWorld notes that MPI_Finalize is done. RemoveUser or Finish follows.
func (in *Instance) EndWorld() {
	in.worldPhase = Finished
	in.Host.Reached(Finalized)
}

// AddUser counts a user. Two users know nothing of each other's threads, so they need MPI_THREAD_MULTIPLE.
func (in *Instance) AddUser(threadLevel int) {
	if in.users++; in.users == 1 && !in.Tolerant {
		in.threadLevel, in.mainThread = max(in.threadLevel, threadLevel), in.thread()
	} else {
		in.threadLevel = std.THREAD_MULTIPLE
	}
	if in.threadLevel == std.THREAD_MULTIPLE {
		in.overlapAllowed.Store(true)
	}
	in.AdmitCalls()
}

// AdmitCalls moves to the phase that the users and the engine allow.
func (in *Instance) AdmitCalls() {
	switch {
	case in.users == 0:
	case in.Engine == nil:
		in.phase = Connecting
		in.Host.Started()
	case in.phase != Running:
		in.phase = Running
		in.Host.Started()
	}
}

// RemoveUser undoes AddUser in a process that stays in its job.
func (in *Instance) RemoveUser() {
	if in.users--; in.users == 0 {
		in.stopRunning(Idle)
		in.Host.Reached(Unused)
	}
}

// Finish refuses all later calls that need MPI to be running.
func (in *Instance) Finish() { in.stopRunning(Finished) }

// stopRunning revokes the lock's bias, since a thread that has it does not look at the phase.
func (in *Instance) stopRunning(next Phase) {
	in.phase = next
	in.Shared.Lock.Unbias()
	in.Host.Finished()
}

// NotRunning says why a call cannot be made in the phases Unstarted, Idle and Finished.
func (in *Instance) NotRunning() error {
	switch {
	case in.worldPhase == Finished:
		return errs.New(std.ERR_OTHER, "called after MPI_Finalize")
	case in.phase == Unstarted:
		return errs.New(std.ERR_OTHER, "called before MPI_Init")
	}
	return errs.New(std.ERR_OTHER, "called after MPI_Session_finalize ended the last session")
}
