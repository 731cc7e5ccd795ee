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

// A stream carries one rank's stdout or stderr to a sink.
type stream struct {
	source  *os.File
	sink    *sink
	label   string
	closing atomic.Bool

	pending []byte    // the start of a line
	since   time.Time // when that began
}

func (s *stream) run() {
	defer s.sink.leave(s)
	// If the sink is a closed pipe, closing ours passes the SIGPIPE on to the rank.
	defer s.source.Close()

	buffer := make([]byte, 64<<10)
	var deadline time.Time
	for s.source.SetReadDeadline(deadline) == nil && !s.closing.Load() {
		n, err := s.source.Read(buffer)
		switch {
		case err == nil:
			err = s.add(buffer[:n])
		case s.closing.Load():
			continue
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = s.flush(len(s.pending))
		default:
			_ = s.flush(len(s.pending))
			return
		}
		// After any other error, keep reading so that the rank is not held up.
		if errors.Is(err, unix.EPIPE) {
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
func (s *stream) add(data []byte) (err error) {
	held := len(s.pending)
	s.pending = append(s.pending, data...)
	end := bytes.LastIndexByte(data, '\n')
	if end >= 0 {
		err = s.flush(held + end + 1)
	} else if len(s.pending) >= lineMax {
		err = s.flush(len(s.pending))
	}
	if held == 0 || end >= 0 {
		s.since = time.Now()
	}
	return err
}

func (s *stream) flush(n int) error {
	if n == 0 {
		return nil
	}
	err := s.sink.write(s, s.pending[:n])
	s.pending = append(s.pending[:0], s.pending[n:]...)
	return err
}

// drain passes on what is in the pipe now. The limit stops a rank's child that writes without end.
func (s *stream) drain(buffer []byte) {
	s.control(func(fd int) {
		for total := 0; total < pipeMax; {
			n, _ := unix.Read(fd, buffer)
			if n <= 0 || errors.Is(s.add(buffer[:n]), unix.EPIPE) {
				return
			}
			total += n
		}
	})
	_ = s.flush(len(s.pending))
}

// control does nothing once the stream has ended.
func (s *stream) control(use func(fd int)) {
	if raw, err := s.source.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
