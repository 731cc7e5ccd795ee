package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Pipe returns the reading and the writing end of a new pipe. Unlike those of os.Pipe they block, as a
// child expects of its stdin and stdout, and no finalizer closes them.
func Pipe() ([]int, error) {
	ends := make([]int, 2)
	if err := unix.Pipe2(ends, unix.O_CLOEXEC); err != nil {
		return nil, fmt.Errorf("opening a pipe: %w", err)
	}
	return ends, nil
}
