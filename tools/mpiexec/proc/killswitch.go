package proc

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A KillSwitch makes the kernel kill a process or a process group when mpiexec dies, however it dies.
//
// It is a pipe with both ends in mpiexec, each set to raise SIGKILL in the target, in place of SIGIO,
// when the other end closes. Unlike a parent-death signal it reaches processes behind wrappers, and
// unlike a guardian process it cannot be killed along with mpiexec. The kernel remembers the target
// itself and not its number, so a recycled pid is safe.
type KillSwitch struct {
	ends []int
}

// newKillSwitch takes a pid, or the negated id of a process group.
func newKillSwitch(target int) (*KillSwitch, error) {
	ends, err := Pipe()
	if err != nil {
		return nil, err
	}
	k := &KillSwitch{ends: ends}
	err = errors.Join(k.set(unix.F_SETOWN, target), k.set(unix.F_SETSIG, int(unix.SIGKILL)), k.set(unix.F_SETFL, unix.O_ASYNC))
	if err != nil {
		k.Disarm()
		return nil, fmt.Errorf("tying process %d to mpiexec: %w", max(target, -target), err)
	}
	return k, nil
}

func (k *KillSwitch) set(command, value int) error {
	for _, fd := range k.ends {
		if _, err := unix.FcntlInt(uintptr(fd), command, value); err != nil {
			return err
		}
	}
	return nil
}

// Kill kills the target now.
func (k *KillSwitch) Kill() {
	for _, fd := range k.ends {
		unix.Close(fd)
	}
	k.ends = nil
}

// Disarm lets the target outlive mpiexec.
func (k *KillSwitch) Disarm() {
	_ = k.set(unix.F_SETFL, 0) // clearing a flag cannot fail
	k.Kill()
}
