package job

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// A failure is the first thing that went wrong. A rank's connection closes a moment before its exit
// status can be known, so the outcome is filled in later.
type failure struct {
	rank    *rank   // nil if mpiexec itself failed
	member  *member // nil if the rank had not joined
	outcome *outcome

	afterSignal bool // it followed a signal that mpiexec passed on
}

// An outcome is an exit status and the words for it.
type outcome struct {
	status int
	text   string
}

func signalStatus(sig unix.Signal) int { return 128 + int(sig) }

func (j *job) record(f *failure) {
	if j.failure == nil {
		f.afterSignal = j.shutdown.signal != 0
		j.failure = f
	}
}

// abandon ends the job because mpiexec itself cannot go on.
func (j *job) abandon(err error) {
	text := err.Error()
	if errors.Is(err, unix.EMFILE) {
		text += " (raise `ulimit -Hn`: mpiexec needs up to 8 descriptors for each rank)"
	}
	j.record(&failure{outcome: &outcome{startStatus(err), text}})
	j.beginShutdown(0)
}

func (j *job) settleFailure() {
	if f := j.failure; f != nil && f.outcome == nil {
		f.outcome = f.explain()
	}
}

func (f *failure) explain() *outcome {
	status, known := f.waitStatus()
	unfinished := f.member != nil && !f.member.finalized
	switch {
	case !known:
		return &outcome{1, "left the job without calling MPI_Finalize"}
	case status.Signaled():
		return &outcome{signalStatus(status.Signal()), "was killed by " + describeSignal(status)}
	case unfinished:
		text := fmt.Sprintf("exited with status %d without calling MPI_Finalize", status.ExitStatus())
		return &outcome{max(status.ExitStatus(), 1), text}
	}
	return &outcome{status.ExitStatus(), fmt.Sprintf("exited with status %d", status.ExitStatus())}
}

// waitStatus prefers what happened to the MPI program to what its wrapper made of that, unless the
// program succeeded.
func (f *failure) waitStatus() (status unix.WaitStatus, known bool) {
	if m := f.member; m != nil {
		status, known = m.status, !m.ended.IsZero()
		if !known && m.watched != nil {
			status, known = m.watched.Status()
		}
		wrapperDecides := m.finalized && f.rank.started.status != 0
		if known && !wrapperDecides {
			return status, true
		}
	}
	return f.rank.started.status, f.rank.started.status != 0
}

func describeSignal(status unix.WaitStatus) string {
	sig := status.Signal()
	text := fmt.Sprintf("signal %d", int(sig))
	if name := unix.SignalName(sig); name != "" {
		text += fmt.Sprintf(" (%s, %v)", name, sig)
	}
	if status.CoreDump() {
		text += " and dumped core"
	}
	return text
}

// verdict returns mpiexec's exit status and its one line of explanation, which is empty after success.
func (j *job) verdict() (status int, report string) {
	f, sig := j.failure, j.shutdown.signal
	switch {
	case f == nil:
		return 0, ""
	case f.rank == nil:
		return f.outcome.status, f.outcome.text
	case f.afterSignal && !f.choseStatus():
		return signalStatus(sig), "the job was ended by " + unix.SignalName(sig)
	}
	pid := f.rank.started.pid
	if f.member != nil && f.member.pid != 0 {
		pid = f.member.pid
	}
	// The words may be the rank's own.
	text := strings.Join(strings.Fields(f.outcome.text), " ")
	return f.outcome.status, fmt.Sprintf("rank %d (pid %d on %s) %s", f.rank.number, pid, hostName(), text)
}

// choseStatus reports whether the rank picked a failing status itself, as a signal handler may.
func (f *failure) choseStatus() bool {
	status, known := f.waitStatus()
	return f.member != nil && f.member.aborted || known && status.ExitStatus() > 0
}
