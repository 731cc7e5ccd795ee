package proc

import "golang.org/x/sys/unix"

// lowestInherited leaves the numbers below to the redirections of shell scripts.
const lowestInherited = 10

// An InheritedFD is a descriptor that children inherit, beside those that mpiexec has from its caller. It is
// set to each child's file in turn, so all get the same low number.
type InheritedFD struct {
	Number int // 0 before the first Set
}

// Set makes it a copy of fd, for the next Start.
func (p *InheritedFD) Set(fd int) error {
	if p.Number != 0 {
		return unix.Dup3(fd, p.Number, 0)
	}
	number, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD, lowestInherited)
	if err == nil {
		p.Number = number
	}
	return err
}

// Close must come before the Start of any other child.
func (p *InheritedFD) Close() {
	if p.Number != 0 {
		unix.Close(p.Number)
	}
}
