package local

import (
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/foreign"
	"dunlin/tools/mpiexec/proc"
)

// A rank is the child that mpiexec started, and the process that called MPI_Init in its name.
// With a wrapper script those differ, and the script may run several MPI programs in turn.
type rank struct {
	number  int
	program *program
	child   process
	group   *proc.KillSwitch // on the child's process group; nil if it never started
	mpi     *mpiProcess      // the latest; nil until one has joined
	joins   int              // how many have
	watcher *foreign.Watcher // nil for most ranks
	page    *page            // the latest; may be nil
}

type process struct {
	pid    int
	reaped time.Time // zero until then
	status unix.WaitStatus
}

// An mpiProcess is one that has joined the job.
type mpiProcess struct {
	*process               // the rank's child, or else its own
	watched  *proc.Watched // nil if it is the child
	foreign  bool          // its MPI is not Dunlin

	finalized, aborted, left bool
}

func (p *process) running() bool { return p.pid > 0 && p.reaped.IsZero() }

// connected reports whether an MPI process has joined and not left.
func (r *rank) connected() bool { return r.mpi != nil && !r.mpi.left }

// ended also waits for an orphaned MPI process that mpiexec has adopted, because its exit status counts.
func (r *rank) ended() bool {
	return !r.child.running() && !r.connected() && (r.mpi == nil || !r.mpi.running() || !proc.IsChild(r.mpi.pid))
}

func (r *rank) succeeded() bool {
	return r.ended() && r.child.status == 0 && (r.mpi == nil || r.mpi.finalized)
}

func (r *rank) aborting() bool { return r.connected() && r.mpi.aborted }

// signalProgram skips wrappers and helpers, which a signal such as SIGUSR1 would kill.
func (r *rank) signalProgram(sig unix.Signal) {
	switch {
	case r.connected() && r.mpi.running():
		_ = unix.Kill(r.mpi.pid, sig)
	case r.child.running():
		_ = unix.Kill(r.child.pid, sig)
	}
}

// signalAll reaches each of the rank's processes once, as a terminal would. It uses the group's number
// only while a known process keeps that from being recycled.
func (r *rank) signalAll(sig unix.Signal) {
	groupExists := r.child.running()
	if r.connected() && r.mpi.running() {
		if group, _ := unix.Getpgid(r.mpi.pid); group == r.child.pid {
			groupExists = true
		} else {
			_ = unix.Kill(r.mpi.pid, sig)
		}
	}
	if groupExists {
		_ = unix.Kill(-r.child.pid, sig)
	}
}

func (r *rank) kill() {
	r.signalAll(unix.SIGKILL)
	if r.group != nil {
		r.group.Kill()
	}
}

// release lets the rank's children outlive mpiexec.
func (r *rank) release() {
	if r.group != nil {
		r.group.Disarm()
	}
	r.unwatch()
}

func (r *rank) unwatch() {
	if r.mpi != nil && r.mpi.watched != nil {
		r.mpi.watched.Close()
	}
}
