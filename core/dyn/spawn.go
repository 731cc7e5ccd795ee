package dyn

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/limit"
)

// A Launcher is the mpiexec to start, in a process that is not a rank of one.
type Launcher func() (path string, env []string)

// Spawn is the Exchange of MPI_Comm_spawn. The new job calls the port in its MPI_Init.
func (d *Directory) Spawn(programs []pmi.Program, launcher Launcher, ours []byte) ([]byte, error) {
	request := pmi.Spawn{Port: d.OpenPort(), Programs: programs}
	defer func() { _ = d.ClosePort(request.Port) }() // it is open
	theirs, err := d.spawn(request, launcher, ours)
	if err != nil {
		return nil, errs.New(std.ERR_SPAWN, "%v", err)
	}
	return theirs, nil
}

func (d *Directory) spawn(request pmi.Spawn, launcher Launcher, ours []byte) (_ []byte, err error) {
	if request.Dir, err = unix.Getwd(); err != nil {
		return nil, fmt.Errorf("cannot find the working directory: %w", err)
	}
	d.spawned++
	request.Name = strconv.Itoa(d.spawned)
	line := request.Line()
	if len(line) > pmi.SpawnMax {
		return nil, fmt.Errorf("the commands and their arguments take more than %d MiB", pmi.SpawnMax>>20)
	}
	var socket int
	if family := boot.SpawnInfoOf(d.Job); family.Spawns() {
		socket, err = family.Dial()
	} else {
		socket, err = d.startLauncher(launcher)
	}
	if err != nil {
		return nil, err
	}
	defer unix.Close(socket)
	if err := d.writeAll(socket, line); err != nil {
		return nil, fmt.Errorf("mpiexec has ended: %w", err)
	}
	exchange := d.ports[request.Port].Accept(ours)
	d.Engine.Wait(func() bool { return exchange.Done() || d.ready(socket, unix.POLLIN) })
	if exchange.Done() {
		return exchange.Result()
	}
	answer := make([]byte, pmi.LineMax)
	n, _ := unix.Read(socket, answer) // it is written at once, if at all
	outcome, _ := pmi.ParseOutcome(string(answer[:max(n, 0)]))
	return nil, errors.New(outcome.Cause)
}

// startLauncher returns a socket to a new mpiexec, which writes where this process does.
func (d *Directory) startLauncher(launcher Launcher) (int, error) {
	d.reap(unix.WNOHANG)
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, os.NewSyscallError("socketpair", err)
	}
	defer unix.Close(ends[1])
	path, env := launcher()
	pid, err := syscall.ForkExec(path, []string{"mpiexec", pmi.SpawnFlag},
		&syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(ends[1]), uintptr(unix.Stdout), uintptr(unix.Stderr)}})
	if err != nil {
		unix.Close(ends[0])
		if errors.Is(err, unix.EAGAIN) {
			err = fmt.Errorf("%w%s", err, limit.OnProcesses())
		}
		return -1, fmt.Errorf("cannot run %s, which starts the processes: %w", path, err)
	}
	d.launchers = append(d.launchers, pid)
	return descriptor.AboveStdio(ends[0], nil)
}

func (d *Directory) reap(options int) {
	d.launchers = slices.DeleteFunc(d.launchers, func(pid int) bool {
		for {
			// The program's own wait may have taken it.
			if ended, err := unix.Wait4(pid, nil, options, nil); !errors.Is(err, unix.EINTR) {
				return ended != 0
			}
		}
	})
}

// AwaitLaunchers comes last, under a launcher that would kill the spawned jobs once this rank has ended.
func (d *Directory) AwaitLaunchers() {
	if boot.SpawnInfoOf(d.Job).Foreign {
		d.reap(0)
	}
}
