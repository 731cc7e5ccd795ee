package relay

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

const (
	// lineTime is how long an unfinished line, once shown, keeps the other streams waiting.
	lineTime = 2 * time.Second
	// byteTime is the time that each further byte adds to that, so a long line that keeps coming is not cut.
	byteTime = 4 * time.Microsecond
	// lineMax is the length beyond which nobody waits for the end of a line.
	lineMax = 4 << 20
)

// A sink is a file that many streams write to, a line at a time.
type sink struct {
	fd int

	mu        sync.Mutex
	open      *Source         // the stream that left the last line unfinished, if any
	length    int             // of that line
	waitLimit limit.Limit     // until the others may break into it
	released  chan struct{}   // closed when the wait for it is over
	broken    map[Source]bool // the streams whose present line has been broken into, or is too long
	breaks    int             // since a line last ended. Each halves the wait, for output that has no lines

	// err is the first failed write, after which there are none. It can be read while a write is stuck.
	err atomic.Pointer[error]
}

// write sends text from one stream, after giving another's unfinished line time to end.
func (k *sink) write(from Source, label string, text []byte) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.awaitTurn(from)

	left := k.waitLimit.Left() // the time that the reader takes does not count
	if label == "" {
		k.send(text)
	} else {
		k.sendLabelled(from, label, text)
	}

	end := bytes.LastIndexByte(text, '\n')
	if end >= 0 {
		delete(k.broken, from)
		k.breaks = 0
	}
	if end < 0 && k.isOpenBy(from) {
		k.length += len(text)
		k.waitLimit = limit.New(min(left+time.Duration(len(text))*byteTime, lineTime>>k.breaks))
	} else {
		k.stopWaiting()
		if k.open, k.length = nil, len(text)-end-1; k.length > 0 {
			k.open, k.waitLimit, k.released = &from, limit.New(lineTime>>k.breaks), make(chan struct{})
		}
	}
	if k.length > lineMax || k.broken[from] {
		k.broken[from] = true
		k.stopWaiting()
	}
	return k.failure()
}

func (k *sink) awaitTurn(from Source) {
	for k.released != nil && !k.isOpenBy(from) {
		released, next := k.released, k.waitLimit.Next()
		if next == 0 {
			k.broken[*k.open] = true
			k.breaks++
			return
		}
		k.mu.Unlock()
		select {
		case <-released:
		case <-time.After(next):
		}
		k.mu.Lock()
	}
}

func (k *sink) isOpenBy(from Source) bool { return k.open != nil && *k.open == from }

// sendLabelled is the only place where bytes are added to a rank's output.
func (k *sink) sendLabelled(from Source, label string, text []byte) {
	var out []byte
	if k.open != nil && !k.isOpenBy(from) {
		out = append(out, '\n')
	}
	continues := k.isOpenBy(from)
	for line := range bytes.Lines(text) {
		if len(out) >= pieceMax { // the labels of short lines can be far longer than the text
			k.send(out)
			out = out[:0]
		}
		if isDetail := from.Rank == ownRank && line[0] == ' '; !continues && !isDetail {
			out = append(out, label...)
		}
		out = append(out, line...)
		continues = false
	}
	k.send(out)
}

// endStream tells the others not to wait for a stream that has ended.
func (k *sink) endStream(from Source) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.broken, from)
	if k.isOpenBy(from) {
		k.stopWaiting()
	}
}

func (k *sink) stopWaiting() {
	if k.released != nil {
		close(k.released)
	}
	k.released = nil
}

// send bypasses os.File, which would kill mpiexec on a closed pipe and fail on a full one that
// another process has made non-blocking.
func (k *sink) send(text []byte) {
	for len(text) > 0 && k.failure() == nil {
		n, err := unix.Write(k.fd, text)
		switch {
		case err == nil:
			text = text[n:]
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(k.fd), Events: unix.POLLOUT}}, -1)
		case !errors.Is(err, unix.EINTR):
			k.err.Store(new(err))
		}
	}
}

func (k *sink) failure() error {
	if err := k.err.Load(); err != nil {
		return *err
	}
	return nil
}
