// Package descriptor keeps the library's file descriptors out of the program's way, and converts sockets' addresses.
package descriptor

import "golang.org/x/sys/unix"

// AboveStdio takes the result of a call that makes a close-on-exec descriptor. If the program has closed
// stdin, stdout or stderr and the descriptor has taken that number, it is moved.
func AboveStdio(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	if fd > unix.Stderr {
		return fd, nil
	}
	defer unix.Close(fd)
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
}
