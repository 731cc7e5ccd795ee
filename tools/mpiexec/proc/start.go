// Package proc starts, watches and ends processes on this host. It knows nothing of ranks.
package proc

import (
	"fmt"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Spec says how to start one process.
type Spec struct {
	Path  string
	Args  []string
	Env   []string
	Dir   string
	Stdio [3]int
	CPUs  []int // nil: as mpiexec
	// Session takes the process away from the terminal altogether.
	Session bool
}

// Start starts a process as the leader of a new process group, with a KillSwitch on that group. The terminal's
// signals then reach only mpiexec, so a rank that is forwarded one does not get it twice. It stays in
// mpiexec's session, because Linux may schedule each session as a separate group.
func Start(spec Spec) (pid int, group *KillSwitch, err error) {
	// The child inherits the affinity of the thread that forks it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if spec.CPUs != nil {
		restore, err := bindThread(spec.CPUs)
		if err != nil {
			return 0, nil, fmt.Errorf("binding to CPUs %v (try -bind-to none): %w", spec.CPUs, err)
		}
		defer restore()
	}

	// Package syscall gives the child the descriptor limit that Go's runtime found at start-up.
	attributes := &syscall.ProcAttr{
		Dir: spec.Dir, Env: spec.Env,
		Files: []uintptr{uintptr(spec.Stdio[0]), uintptr(spec.Stdio[1]), uintptr(spec.Stdio[2])},
		// The parent-death signal covers the moment before the KillSwitch exists.
		Sys: &syscall.SysProcAttr{Setpgid: !spec.Session, Setsid: spec.Session, Pdeathsig: syscall.SIGKILL},
	}
	err = execute(spec.Path, spec.Args, func(path string, args []string) (err error) {
		pid, err = syscall.ForkExec(path, args, attributes)
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	if group, err = newKillSwitch(-pid); err != nil {
		_ = unix.Kill(-pid, unix.SIGKILL)
		return 0, nil, err
	}
	return pid, group, nil
}

func bindThread(cpus []int) (restore func(), err error) {
	var before, wanted unix.CPUSet
	for _, id := range cpus {
		wanted.Set(id)
	}
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return nil, err
	}
	return func() { _ = unix.SchedSetaffinity(0, &before) }, unix.SchedSetaffinity(0, &wanted)
}
