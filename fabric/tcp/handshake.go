package tcp

import (
	"io"

	"golang.org/x/sys/unix"
)

// A handshake is either end of a connection that carries no data yet.
type handshake struct {
	*Fabric
	transcript
	fd      int
	message []byte // as much of the awaited one as has come
	failed  func(error)
	isWatch bool // or the other end may take it for one by now
}

func (f *Fabric) newHandshake(fd int, t transcript, failed func(error)) *handshake {
	setTCP(fd, unix.TCP_NODELAY, 1)
	avoidPacing(fd)
	f.probe(fd)
	h := &handshake{Fabric: f, transcript: t, fd: fd, failed: failed}
	f.handshakes[h] = true
	return h
}

// release gives up the socket without closing it.
func (h *handshake) release() {
	h.Thread.Forget(h.fd)
	delete(h.handshakes, h)
}

func (h *handshake) close() {
	if h.handshakes[h] {
		h.release()
		unix.Close(h.fd)
	}
}

func (h *handshake) abandon(cause error) {
	h.close()
	h.failed(cause)
}

func (h *handshake) when(events uint32, handler func()) {
	if err := h.Thread.Watch(h.fd, events, handler); err != nil {
		h.abandon(err)
	}
}

// say sends a message, which a new socket always has room for, and reports whether that worked.
func (h *handshake) say(message []byte) bool {
	n, err := send(h.fd, message)
	if err == nil && n < len(message) {
		err = io.ErrShortWrite
	}
	if err != nil {
		h.abandon(err)
	}
	return err == nil
}

// await passes the next message to handle. It reads no further, since records may follow.
func (h *handshake) await(size int, handle func([]byte)) {
	h.message = make([]byte, 0, size)
	h.when(unix.EPOLLIN, func() {
		if h.gather() {
			handle(h.message)
		}
	})
}

// gather reads more of the awaited message, and reports whether it is whole.
func (h *handshake) gather() bool {
	n, err := receive(h.fd, h.message[len(h.message):cap(h.message)])
	if err != nil {
		h.abandon(err)
	}
	h.message = h.message[:len(h.message)+n]
	return len(h.message) == cap(h.message)
}
