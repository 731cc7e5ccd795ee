package local

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/diag"
	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/proc"
)

// A firstFailure is the first thing that went wrong on this host. A rank's connection closes a moment before
// its exit status can be known, so the outcome may be filled in later.
type firstFailure struct {
	rank    *rank       // nil if mpiexec itself failed
	mpi     *mpiProcess // nil if the rank had not joined
	outcome *outcome
	page    *page // the rank's at the time; may be nil
}

// An outcome is an exit status and its explanation.
type outcome struct {
	status int
	text   string
}

// record ignores what mpiexec has itself done to the ranks, after a failure on another host.
func (rs *Ranks) record(f *firstFailure) {
	first := rs.failure == nil
	if !first && !rs.failure.causedBy(f) || rs.shutdown.step > waiting && rs.shutdown.signal == 0 {
		return
	}
	if rs.failure = f; f.rank != nil {
		f.page = f.rank.page
	}
	if first {
		rs.owner.Notify(message.Failed{Host: rs.host.Index})
	}
}

// causedBy reports whether a rank left because of an abort that mpiexec has only read later. Each rank
// has its own socket, and those keep no common order.
func (f *firstFailure) causedBy(later *firstFailure) bool {
	if f.outcome != nil || later.kind() != failure.RankAborted {
		return false
	}
	s := f.page.read()
	return s != nil && s.Ending == diag.Followed
}

// Fail ends the job because mpiexec itself cannot go on.
func (rs *Ranks) Fail(err error) {
	text := proc.Explain(err)
	if errors.Is(err, unix.EMFILE) {
		text += " (mpiexec may use all of `ulimit -Hn`, and needs up to 10 descriptors for each rank)"
	}
	rs.record(&firstFailure{outcome: &outcome{exitStatus(err), text}})
	rs.BeginShutdown(0)
}

// captureFailure must come before mpiexec signals the ranks, since how they end after that is its own doing.
func (rs *Ranks) captureFailure() {
	if f := rs.failure; f != nil && f.outcome == nil {
		f.outcome = f.explain()
	}
	rs.takePostMortem()
}

func (f *firstFailure) explain() *outcome {
	status, known := f.waitStatus()
	switch {
	case !known:
		return &outcome{1, "left the job without calling MPI_Finalize"}
	case f.mpi != nil && f.mpi.foreign && f.mpi.finalized && status.ExitStatus() == proc.SignalStatus(unix.SIGPIPE):
		return &outcome{status.ExitStatus(), "exited with the status of a broken pipe, as when it runs a second MPI program: " +
			"MPICH 4.0 and Intel MPI shut the way to mpiexec in MPI_Finalize"}
	case status.Signaled():
		return &outcome{proc.SignalStatus(status.Signal()), "was killed by " + describeSignal(status)}
	case f.mpi != nil && !f.mpi.finalized:
		text := fmt.Sprintf("exited with status %d without calling MPI_Finalize", status.ExitStatus())
		return &outcome{max(status.ExitStatus(), 1), text}
	}
	return &outcome{status.ExitStatus(), fmt.Sprintf("exited with status %d", status.ExitStatus())}
}

// waitStatus prefers the status of the MPI process to its wrapper's, unless that process finalized and the wrapper failed.
func (f *firstFailure) waitStatus() (status unix.WaitStatus, known bool) {
	if m := f.mpi; m != nil {
		status, known = m.status, !m.reaped.IsZero()
		if !known && m.watched != nil {
			status, known = m.watched.Status()
		}
		wrapperDecides := m.finalized && f.rank.child.status != 0
		if known && !wrapperDecides {
			return status, true
		}
	}
	return f.rank.child.status, f.rank.child.status != 0
}

func describeSignal(status unix.WaitStatus) string {
	text := diag.SignalText(status.Signal())
	if status.CoreDump() {
		text += " and dumped core"
	}
	return text
}

// reportFailure sends the report that message.Failed has announced.
func (rs *Ranks) reportFailure() {
	f := rs.failure
	if f == nil {
		return
	}
	r := failure.Report{Host: rs.host.Index, Status: f.outcome.status, Text: f.outcome.text, Kind: f.kind()}
	if f.rank != nil {
		pid := f.rank.child.pid
		if f.mpi != nil && f.mpi.pid != 0 {
			pid = f.mpi.pid
		}
		// The text may come from the rank, and must stay one line.
		r.Text = fmt.Sprintf("rank %d (pid %d on %s) %s", f.rank.number, pid, rs.host.Name, strings.Join(strings.Fields(r.Text), " "))
		r.ChoseStatus = f.choseStatus()
		if s := f.page.read(); s != nil {
			r.LostPeer = s.Ending == diag.LostPeer
			r.ChoseStatus = r.ChoseStatus && s.Ending != diag.LostPeer && s.Ending != diag.Stopped
		}
	}
	rs.owner.Notify(r)
}

func (f *firstFailure) kind() failure.Kind {
	switch m := f.mpi; {
	case f.rank == nil:
		return failure.LauncherFailed
	case m == nil:
		return failure.RankEnded
	case m.aborted:
		return failure.RankAborted
	case !m.finalized:
		return failure.RankLeft
	}
	return failure.RankEnded
}

// choseStatus reports whether the rank picked a failing status itself, as a signal handler may.
func (f *firstFailure) choseStatus() bool {
	status, known := f.waitStatus()
	return f.mpi != nil && f.mpi.aborted || known && status.ExitStatus() > 0
}
