// Package link carries messages between mpiexec and its agents, over any stream of bytes whose other
// end has been authenticated, and notices when the host at that end is dead.
package link

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// A Stream leads to the other end.
type Stream struct {
	io.Reader
	io.WriteCloser
	TCPConn TCPConn // that carries it, if that is known
}

// A Link carries messages of type M, in order.
type Link[M any] struct {
	stream Stream
	onLoss func(error)
	ending sync.Once
	ended  chan struct{}

	received    atomic.Bool // bytes have arrived since the last heartbeat tick
	delivering  atomic.Bool // onMessage is running, so no bytes can be read
	peerStopped atomic.Bool

	wake chan struct{}

	mu      sync.Mutex
	encoder *gob.Encoder
	encoded bytes.Buffer
	queue   []byte          // frames that the writer has not taken
	flushes []chan struct{} // closed when those have been written
}

// New starts a link. It calls onMessage for one message at a time, and onLoss once if the link fails.
func New[M any](stream Stream, onMessage func(M), onLoss func(error)) *Link[M] {
	l := &Link[M]{stream: stream, onLoss: onLoss, ended: make(chan struct{}), wake: make(chan struct{}, 1)}
	l.encoder = gob.NewEncoder(&l.encoded)
	go func() { l.fail(l.read(onMessage)) }()
	go l.write()
	return l
}

// Send never blocks. The senders bound the queue, by waiting for an answer to each large message.
func (l *Link[M]) Send(message M) {
	l.enqueue(func() {
		l.encoded.Reset()
		err := l.encoder.Encode(&message)
		if l.encoded.Len() > frameMax {
			err = fmt.Errorf("a message has more than %d MiB", frameMax>>20)
		}
		if err != nil {
			go l.fail(err)
			return
		}
		l.queue = appendFrame(l.queue, l.encoded.Bytes())
	})
}

// Flushed returns a channel that is closed when what has been sent so far has left, or never will.
func (l *Link[M]) Flushed() <-chan struct{} {
	flushed := make(chan struct{})
	l.enqueue(func() { l.flushes = append(l.flushes, flushed) })
	return flushed
}

// Close ends the link without a call of onLoss.
func (l *Link[M]) Close() { l.end() }

func (l *Link[M]) enqueue(add func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// write ignores errors, because the reader finds out too, and after the last messages that arrived.
func (l *Link[M]) write() {
	for range l.wake {
		l.mu.Lock()
		frames, flushes := l.queue, l.flushes
		l.queue, l.flushes = nil, nil
		l.mu.Unlock()
		_, _ = l.stream.Write(frames)
		for _, flushed := range flushes {
			close(flushed)
		}
	}
}

func (l *Link[M]) read(onMessage func(M)) error {
	var payload bytes.Buffer
	source, decoder := bufio.NewReaderSize(activityReader{l.stream, &l.received}, 64<<10), gob.NewDecoder(&payload)
	for {
		if err := readFrame(source, &payload); err != nil {
			return err
		}
		if payload.Len() == 0 {
			continue
		}
		if payload.Len() == len(timeoutNotice) && payload.String() == timeoutNotice {
			return ErrPeerTimedOut
		}
		var message M
		if err := decoder.Decode(&message); err != nil {
			return fmt.Errorf("%w: %s", ErrMalformed, err.Error())
		}
		l.delivering.Store(true)
		onMessage(message)
		l.delivering.Store(false)
	}
}

type activityReader struct {
	io.Reader
	received *atomic.Bool
}

func (r activityReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.received.Store(true)
	return n, err
}

func (l *Link[M]) fail(cause error) {
	if l.end() {
		l.onLoss(cause)
	}
}

func (l *Link[M]) end() (first bool) {
	l.ending.Do(func() {
		first = true
		close(l.ended)
		go l.stream.Close() // which may wait for a write
	})
	return first
}
