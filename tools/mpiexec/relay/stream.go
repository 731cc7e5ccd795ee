package relay

import (
	"bytes"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// promptDelay is how long the start of a line waits for its end before it is shown.
	promptDelay = 30 * time.Millisecond
	// stdioBlock is what C's stdio writes to a pipe when its buffer fills, wherever in a line that is.
	stdioBlock = 4096
	// lineMax bounds the memory that one unfinished line may hold.
	lineMax = 4 << 20
	// pipeMax is the largest pipe that Linux gives any user by default.
	pipeMax = 1 << 20
)

// A stream carries one rank's stdout or stderr, a line or more at a time.
type stream struct {
	source  *os.File
	write   func(text []byte) (open bool)
	closing atomic.Bool

	pending []byte    // the start of a line
	since   time.Time // when that began
}

func (s *stream) run() {
	// If the destination is a closed pipe, closing ours passes the SIGPIPE on to the rank.
	defer s.source.Close()

	buffer := make([]byte, 64<<10)
	var deadline time.Time
	for s.source.SetReadDeadline(deadline) == nil && !s.closing.Load() {
		n, err := s.source.Read(buffer)
		var open bool
		switch {
		case err == nil:
			open = s.add(buffer[:n])
		case s.closing.Load():
			continue
		case errors.Is(err, os.ErrDeadlineExceeded):
			open = s.flush(len(s.pending))
		default:
			s.flush(len(s.pending))
			return
		}
		if !open {
			return
		}
		// A line that was cut by a full buffer is no prompt, and its end may be hours away.
		deadline = time.Time{}
		if len(s.pending) > 0 && n%stdioBlock != 0 {
			deadline = s.since.Add(promptDelay)
		}
	}
	s.drain(buffer)
}

// add passes on the lines that data completes.
func (s *stream) add(data []byte) (open bool) {
	held := len(s.pending)
	s.pending = append(s.pending, data...)
	end := bytes.LastIndexByte(data, '\n')
	ready := 0
	if end >= 0 {
		ready = held + end + 1
	} else if len(s.pending) >= lineMax {
		ready = len(s.pending)
	}
	open = s.flush(ready)
	if held == 0 || end >= 0 {
		s.since = time.Now()
	}
	return open
}

func (s *stream) flush(n int) (open bool) {
	if n == 0 {
		return true
	}
	open = s.write(s.pending[:n])
	s.pending = append(s.pending[:0], s.pending[n:]...)
	return open
}

// drain passes on what is in the pipe now. The limit stops a rank's child that writes without end.
func (s *stream) drain(buffer []byte) {
	s.control(func(fd int) {
		for total := 0; total < pipeMax; {
			n, _ := unix.Read(fd, buffer)
			if n <= 0 || !s.add(buffer[:n]) {
				return
			}
			total += n
		}
	})
	s.flush(len(s.pending))
}

// control does nothing once the stream has ended.
func (s *stream) control(use func(fd int)) {
	if raw, err := s.source.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
