package proc

import (
	"errors"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/procfs"
)

// A Change is a child that has ended or stopped.
type Change struct {
	PID    int
	Status unix.WaitStatus
}

// AdoptOrphans makes mpiexec the parent of any process of the job that outlives its own parent.
// Where the kernel refuses, such a process's exit status is merely unknown.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Reap collects the children that have ended or stopped, without waiting.
func Reap() []Change {
	var changes []Change
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil)
		if pid <= 0 {
			return changes
		}
		changes = append(changes, Change{pid, status})
	}
}

// IsChild reports whether Reap is yet to return the end of this process.
func IsChild(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil
}

// KillOrphans ends what wrappers have left behind in process groups of their own, as timeout(1) does.
// It skips daemons, which have left the session, and any child that mpiexec got from its caller.
func KillOrphans() {
	session, _ := unix.Getsid(0)
	// Each one that dies hands over its own children.
	for again := true; again; {
		again = false
		for process := range procfs.All {
			pid := process.ID
			if !IsChild(pid) {
				continue
			}
			itsSession, _ := unix.Getsid(pid)
			itsGroup, _ := unix.Getpgid(pid)
			if itsSession == session && itsGroup != unix.Getpgrp() && unix.Kill(pid, unix.SIGKILL) == nil {
				await(pid)
				again = true
			}
		}
	}
}

func await(pid int) {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(pid, nil, 0, nil)
	}
}
