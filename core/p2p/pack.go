package p2p

import (
	"time"

	"dunlin/core/mem"
)

// streamFrom is the smallest piece of data whose stores are worth choosing.
const streamFrom = 4 << 10

// pack moves the next part of a send into a frame.
func (e *Engine) pack(p *peer, r *Request, room []byte) {
	r.left -= int64(len(room))
	if len(room) < streamFrom || p.directFrame > 0 {
		r.cursor.Pack(room)
		return
	}
	switch streaming, timed := p.stores.next(len(room)); {
	case timed:
		data := e.stage(r, len(room)) // so that cache misses in the program's buffer do not count
		start := time.Now()
		if streaming {
			mem.Stream(room, data)
		} else {
			mem.Copy(room, data)
		}
		p.stores.report(float64(time.Since(start)) / float64(len(room)))
	case streaming:
		data, ok := r.nextRun(len(room))
		if !ok {
			data = e.stage(r, len(room))
		}
		mem.Stream(room, data)
	default:
		r.cursor.Pack(room)
	}
}

// stage returns a copy of the next n packed bytes of a send.
func (e *Engine) stage(r *Request, n int) []byte {
	if e.staging == nil {
		e.staging = make([]byte, e.maxFrame)
	}
	return e.staging[:r.cursor.Pack(e.staging[:n])]
}

// nextRun passes over up to n bytes of a contiguous buffer, and returns them.
func (r *Request) nextRun(n int) ([]byte, bool) {
	data, ok := r.Buffer.Contiguous()
	if !ok {
		return nil, false
	}
	start := len(data) - int(r.cursor.Remaining())
	end := min(start+n, len(data))
	r.cursor.SetPosition(int64(end))
	return data[start:end], true
}

// unpack moves the next part of a message into a receive.
func (r *Request) unpack(data []byte) {
	const uncachable = 4 << 20 // reading such a buffer into the cache to overwrite it is wasted
	if r.Status.Bytes >= uncachable {
		if room, ok := r.nextRun(len(data)); ok {
			mem.Stream(room, data[:len(room)])
			return
		}
	}
	r.cursor.Unpack(data)
}
