package local

import (
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/clock"
	"dunlin/tools/mpiexec/proc"
)

// lingerDelay is how long mpiexec waits for output that a rank's children hold open. It is also the time
// that a program has to join after a wrapper, such as setsid(1), put it in the background and left.
const lingerDelay = time.Second

// Reap handles the children that have ended or stopped. Call it after SIGCHLD.
func (rs *Ranks) Reap() {
	changes := proc.Reap()
	rs.Serve() // their last requests come before their exits
	for _, change := range changes {
		r := rs.byPID[change.PID]
		switch {
		case r == nil:
		case change.Status.Stopped():
			rs.onStop(r, change.Status.StopSignal())
		default:
			delete(rs.byPID, change.PID)
			rs.onExit(r, change)
		}
	}
}

// onStop ends a job that would otherwise hang with no message.
func (rs *Ranks) onStop(r *rank, sig unix.Signal) {
	if sig == unix.SIGTTIN || sig == unix.SIGTTOU {
		text := "was stopped by " + unix.SignalName(sig) + ": a rank cannot use /dev/tty, only stdin and stdout"
		rs.record(&firstFailure{rank: r, outcome: &outcome{proc.SignalStatus(sig), text}})
		rs.BeginShutdown(0)
	}
}

func (rs *Ranks) onExit(r *rank, change proc.Change) {
	p, m := &r.child, r.mpi
	if m != nil && m.pid == change.PID {
		p = m.process
		rs.disconnect(r)
	}
	if p.pid != change.PID {
		return // an earlier MPI process of the rank
	}
	p.reaped, p.status = rs.clock.Now(), change.Status
	if p.status == 0 {
		return
	}
	rs.record(&firstFailure{rank: r, mpi: m})
	// No rank depends on one that has finalized, and the others may still be writing their results.
	if m == nil || !m.finalized {
		rs.BeginShutdown(exitDelay)
	}
}

// ProcessEnded receives a value when an MPI process behind a wrapper has ended, which raises no SIGCHLD.
// CheckProcesses handles that.
func (rs *Ranks) ProcessEnded() <-chan struct{} { return rs.processEnded }

// CheckProcesses notices the MPI processes that have ended while a forked child keeps their connection open.
func (rs *Ranks) CheckProcesses() {
	rs.Serve()
	for _, r := range rs.all {
		rs.checkProcess(r)
	}
}

func (rs *Ranks) checkProcess(r *rank) {
	if r.connected() && r.mpi.watched != nil && r.mpi.watched.Ended() {
		rs.disconnect(r)
	}
}

// checkMissingInit fails the job if some ranks wait in MPI_Init for one that has exited.
// It returns when to check again.
func (rs *Ranks) checkMissingInit(now time.Time) (next time.Time) {
	for _, r := range rs.all {
		if r.joins >= rs.worlds || r.child.running() || rs.ShuttingDown() {
			continue
		}
		if end := r.child.reaped.Add(lingerDelay); now.Before(end) {
			next = clock.Earliest(next, end)
			continue
		}
		rs.record(&firstFailure{rank: r, outcome: &outcome{1, "exited without calling MPI_Init, where other ranks wait for it"}})
		rs.BeginShutdown(0)
	}
	return next
}
