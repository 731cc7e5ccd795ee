// Package tcp is the fabric between hosts that have nothing better.
package tcp

import (
	"errors"

	"golang.org/x/sys/unix"
)

// again repeats a system call that a signal interrupted.
func again[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}
