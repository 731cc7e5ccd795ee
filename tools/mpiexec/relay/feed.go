package relay

import (
	"errors"
	"os"
	"slices"

	"dunlin/tools/mpiexec/proc"

	"golang.org/x/sys/unix"
)

// A Feed copies stdin to those of a host's ranks that cannot be handed the descriptor itself.
type Feed struct {
	pipes []*os.File
}

// Attach returns a descriptor for a rank to read. The caller closes it when the rank has started.
func (f *Feed) Attach() (int, error) {
	ends, err := proc.Pipe()
	if err != nil {
		return 0, err
	}
	f.pipes = append(f.pipes, os.NewFile(uintptr(ends[1]), "rank input"))
	return ends[0], nil
}

// Write returns when every rank has room for data, and reports whether any still reads.
// No data means the end of the input.
func (f *Feed) Write(data []byte) (open bool) {
	f.pipes = slices.DeleteFunc(f.pipes, func(pipe *os.File) bool {
		if _, err := pipe.Write(data); err == nil && len(data) > 0 {
			return false
		}
		pipe.Close()
		return true
	})
	return len(f.pipes) > 0
}

// Read waits for the next piece of input, and returns none at its end.
func Read(fd int) []byte {
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.Read(fd, buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
		case !errors.Is(err, unix.EINTR):
			return buffer[:max(n, 0)]
		}
	}
}
