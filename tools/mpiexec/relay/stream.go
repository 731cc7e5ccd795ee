package relay

import (
	"bytes"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

const (
	// promptDelay is how long the start of a line waits for its end before it is shown.
	promptDelay = 30 * time.Millisecond
	// stdioBlock is what C's stdio writes to a pipe when its buffer fills, wherever in a line that is.
	stdioBlock = 4096
	// A stream reads a piece at a time, and writes less than two. Large jobs have small pieces.
	pieceMin, pieceMax = 8 << 10, 64 << 10
	// heldMax bounds the memory that long unfinished lines take, in all the streams of this process.
	heldMax = 16 << 20
	// After the job, a stream stays open until it has been quiet for quietTime, but no longer than drainTime and drainMax allow.
	quietTime, drainTime, drainMax = time.Second, 10 * time.Second, 1 << 30
	// pipeMax is the largest pipe that Linux gives any user by default.
	pipeMax = 1 << 20
)

var heldBytes atomic.Int64

// A stream carries one rank's stdout or stderr, a line or more at a time. A line that it has no room
// to hold goes on in pieces, and the sink keeps those together.
type stream struct {
	source  *os.File
	write   func(text []byte) (open bool)
	piece   int
	closing atomic.Bool

	held    [][]byte  // the start of a long line
	pending []byte    // what follows that, or the start of a short line
	length  int       // of the line so far, held or not
	passing bool      // the line is no longer held
	since   time.Time // when it began to wait
	active  time.Time // when text last came
}

// run reports false if it has cut off a writer.
func (s *stream) run() (whole bool) {
	// If the destination is a closed pipe, closing ours passes the SIGPIPE on to the rank.
	defer s.source.Close()

	buffer := make([]byte, s.piece)
	var deadline time.Time
	for s.source.SetReadDeadline(deadline) == nil && !s.closing.Load() {
		n, err := s.source.Read(buffer)
		var open bool
		switch {
		case err == nil:
			open = s.add(buffer[:n])
			s.active = time.Now()
		case s.closing.Load():
			continue
		case errors.Is(err, os.ErrDeadlineExceeded):
			open = s.flush(len(s.pending))
		default:
			s.flush(len(s.pending))
			return true
		}
		if !open {
			return true
		}
		// A line that was cut by a full buffer is no prompt, and its end may be hours away.
		deadline = time.Time{}
		if s.waiting() && n%stdioBlock != 0 {
			deadline = s.since.Add(promptDelay)
		}
	}
	return s.drain(buffer)
}

func (s *stream) waiting() bool { return len(s.pending) > 0 || s.held != nil }

// add passes on the lines that data completes.
func (s *stream) add(data []byte) (open bool) {
	if !s.waiting() {
		s.since = time.Now()
	}
	s.pending = append(s.pending, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		s.length, s.passing = len(data)-end-1, false
		open = s.flush(len(s.pending) - s.length)
		s.since = time.Now()
		return open
	}
	if s.length += len(data); !s.passing && (len(s.pending) < s.piece || s.hold()) {
		return true
	}
	s.passing = true
	return s.flush(len(s.pending))
}

// hold sets the pending text aside, if there is room.
func (s *stream) hold() bool {
	size := int64(len(s.pending))
	if heldBytes.Add(size) > heldMax || s.length > lineMax {
		heldBytes.Add(-size)
		return false
	}
	s.held, s.pending = append(s.held, bytes.Clone(s.pending)), s.pending[:0]
	return true
}

// flush writes all that is held, and n bytes of what is pending.
func (s *stream) flush(n int) (open bool) {
	open = true
	for i, piece := range s.held {
		open, s.held[i] = open && s.write(piece), nil
		heldBytes.Add(-int64(len(piece)))
	}
	open = open && (n == 0 || s.write(s.pending[:n]))
	s.held, s.pending = nil, append(s.pending[:0], s.pending[n:]...)
	return open
}

// drain passes on what is in the pipe, and what a rank's child goes on writing, as a filter that lags behind
// does. It reports false if it has had to cut that off.
func (s *stream) drain(buffer []byte) (whole bool) {
	defer func() { s.flush(len(s.pending)) }()
	quiet, waited := limit.New(quietTime-time.Since(s.active)), time.Duration(0)
	for total := 0; total < drainMax && waited < drainTime; {
		n, err := 0, error(nil)
		s.control(func(fd int) { n, err = unix.Read(fd, buffer) })
		switch {
		case n > 0 && s.add(buffer[:n]):
			total, quiet = total+n, limit.New(quietTime)
		case !errors.Is(err, unix.EAGAIN) || quiet.Expired():
			return true
		default:
			const pause = 5 * time.Millisecond
			time.Sleep(pause)
			waited += pause
		}
	}
	return false
}

// control does nothing once the stream has ended.
func (s *stream) control(use func(fd int)) {
	if raw, err := s.source.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
