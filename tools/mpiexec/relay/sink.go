package relay

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// floorTime is how long an unfinished line, once shown, keeps the other streams waiting.
const floorTime = 2 * time.Second

// A sink is a file that many streams write to, a line at a time.
type sink struct {
	fd int

	mu      sync.Mutex
	open    *Source       // the stream that left the last line unfinished, if any
	until   time.Time     // when the others may break into that line
	settled chan struct{} // closed when the wait for that line is over

	// err is the first failed write, after which there are none. It can be read while a write is stuck.
	err atomic.Pointer[error]
}

// write sends text from one stream, after giving another's unfinished line time to end.
func (k *sink) write(from Source, label string, text []byte) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.open != nil && !k.isOpenBy(from) && time.Now().Before(k.until) {
		settled, timeout := k.settled, time.After(time.Until(k.until))
		k.mu.Unlock()
		select {
		case <-settled:
		case <-timeout:
		}
		k.mu.Lock()
	}

	endsLine := text[len(text)-1] == '\n'
	sameLine := k.isOpenBy(from) && !bytes.Contains(text, []byte{'\n'})
	if label != "" {
		text = k.labelled(from, label, text)
	}
	k.send(text)
	if !sameLine {
		k.stopWaiting()
		k.open = nil
		if !endsLine {
			k.open, k.until, k.settled = &from, time.Now().Add(floorTime), make(chan struct{})
		}
	}
	return k.failure()
}

func (k *sink) isOpenBy(from Source) bool { return k.open != nil && *k.open == from }

// labelled is the only place where bytes are added to a rank's output.
func (k *sink) labelled(from Source, label string, text []byte) []byte {
	var out []byte
	if k.open != nil && !k.isOpenBy(from) {
		out = append(out, '\n')
	}
	continues := k.isOpenBy(from)
	for line := range bytes.Lines(text) {
		if isDetail := from.Rank < 0 && line[0] == ' '; !continues && !isDetail {
			out = append(out, label...)
		}
		out = append(out, line...)
		continues = false
	}
	return out
}

// leave tells the others not to wait for a stream that has ended.
func (k *sink) leave(from Source) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.isOpenBy(from) {
		k.stopWaiting()
	}
}

func (k *sink) stopWaiting() {
	if k.settled != nil {
		close(k.settled)
	}
	k.settled, k.until = nil, time.Time{}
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
