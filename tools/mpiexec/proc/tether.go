package proc

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A Tether makes the kernel kill a process or a process group when mpiexec dies, however it dies.
//
// It is a pipe with both ends in mpiexec, each set to raise SIGKILL in the target, in place of SIGIO,
// when the other end closes. Unlike a parent-death signal it reaches processes behind wrappers, and
// unlike a guardian process it cannot be killed along with mpiexec. The kernel remembers the target
// itself and not its number, so a recycled pid is safe.
type Tether struct {
	ends []int
}

// newTether takes a pid, or the negated id of a process group.
func newTether(target int) (*Tether, error) {
	ends := make([]int, 2)
	if err := unix.Pipe2(ends, unix.O_CLOEXEC); err != nil {
		return nil, fmt.Errorf("opening a pipe: %w", err)
	}
	t := &Tether{ends: ends}
	err := errors.Join(t.set(unix.F_SETOWN, target), t.set(unix.F_SETSIG, int(unix.SIGKILL)), t.set(unix.F_SETFL, unix.O_ASYNC))
	if err != nil {
		t.Release()
		return nil, fmt.Errorf("tying process %d to mpiexec: %w", max(target, -target), err)
	}
	return t, nil
}

func (t *Tether) set(command, value int) error {
	for _, fd := range t.ends {
		if _, err := unix.FcntlInt(uintptr(fd), command, value); err != nil {
			return err
		}
	}
	return nil
}

// Cut kills the target now.
func (t *Tether) Cut() {
	for _, fd := range t.ends {
		unix.Close(fd)
	}
	t.ends = nil
}

// Release lets the target outlive mpiexec.
func (t *Tether) Release() {
	_ = t.set(unix.F_SETFL, 0) // clearing a flag cannot fail
	t.Cut()
}
