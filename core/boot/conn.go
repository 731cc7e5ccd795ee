package boot

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
)

var errLauncherGone = errors.New("the launcher has closed its connection")

// A conn carries PMI requests and their replies over a socket.
type conn struct {
	fd int

	mu      sync.Mutex // held from a request to its reply
	decoder pmi.Decoder
}

// call sends a request and returns the reply, which must be of the named kind but may be a refusal.
func (c *conn) call(request []byte, reply string) (pmi.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.send(request); err != nil {
		return nil, err
	}
	m, err := c.receive()
	if err == nil && m.Command() != reply {
		return nil, fmt.Errorf("the launcher sent %.40q where %q was due", m.Command(), reply)
	}
	return m, err
}

// require is call for requests that must not be refused.
func (c *conn) require(request []byte, reply string) (pmi.Message, error) {
	m, err := c.call(request, reply)
	if err == nil && m.Failed() {
		return nil, fmt.Errorf("the launcher refused: %s has rc=%s msg=%s", reply, m["rc"], m["msg"])
	}
	return m, err
}

func (c *conn) send(line []byte) error {
	for len(line) > 0 {
		n, err := c.whenReady(unix.POLLOUT, func() (int, error) {
			return unix.SendmsgN(c.fd, line, nil, nil, unix.MSG_NOSIGNAL)
		})
		if err != nil {
			return err
		}
		line = line[n:]
	}
	return nil
}

func (c *conn) receive() (pmi.Message, error) {
	var buffer [512]byte
	for {
		if m, err := c.decoder.Next(); m != nil || err != nil {
			return m, err
		}
		n, err := c.whenReady(unix.POLLIN, func() (int, error) { return unix.Read(c.fd, buffer[:]) })
		if err != nil {
			return nil, err
		}
		if n == 0 {
			return nil, errLauncherGone
		}
		c.decoder.Feed(buffer[:n])
	}
}

// whenReady repeats a transfer until it is neither interrupted nor, on an inherited socket that
// does not block, put off.
func (c *conn) whenReady(event int16, transfer func() (int, error)) (int, error) {
	for {
		n, err := transfer()
		switch {
		case err == nil:
			return n, nil
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EAGAIN):
			// If the wait fails, the next transfer says why.
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(c.fd), Events: event}}, -1)
		case errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
			return 0, errLauncherGone
		default:
			return 0, fmt.Errorf("talking to the launcher: %w", err)
		}
	}
}
