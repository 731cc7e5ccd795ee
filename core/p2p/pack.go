package p2p

import (
	"dunlin/core/wire"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/mem"
)

// pack moves the next part of a send into a frame, and reports whether it has gone past the caches.
func (e *Engine) pack(p *peer, r *Request, room []byte) (streamed bool) {
	r.left -= int64(len(room))
	if len(room) < ring.StreamFrom || p.link == nil || !p.link.Out.Far() {
		r.cursor.Pack(room)
		return false
	}
	data, ok := r.nextRun(len(room))
	if !ok {
		data = e.stage(r, len(room))
	}
	mem.Stream(room, data)
	return true
}

// stage returns a copy of the next n packed bytes of a send.
func (e *Engine) stage(r *Request, n int) []byte {
	room := e.stagingRoom(n)
	return room[:r.cursor.Pack(room)]
}

func (e *Engine) stagingRoom(n int) []byte {
	if len(e.staging) < n {
		e.staging = make([]byte, max(2*n, e.maxFrame))
	}
	return e.staging[:n]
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

// unpack moves the next part of a message into a receive. From memory, each block is on its way while the
// last is copied. From a cache, the processor does better by itself once it has started.
func (r *Request) unpack(data []byte, streamed bool) {
	const block = 4 << 10
	mem.Fetch(data[:min(len(data), block)])
	for streamed && len(data) > block {
		mem.Fetch(data[block:min(len(data), 2*block)])
		r.store(data[:block])
		data = data[block:]
	}
	r.store(data)
}

func (r *Request) store(data []byte) {
	if r.Sink != nil {
		r.Sink.Take(data)
		return
	}
	const uncachable = 8 << 20 // reading such a buffer into the cache to overwrite it is wasted
	if r.Status.Bytes >= uncachable {
		if room, ok := r.nextRun(len(data)); ok {
			mem.Stream(room, data[:len(room)])
			return
		}
	}
	r.cursor.Unpack(data)
}

// chunk returns how much of a message of the given size goes into one frame. The receiver copies
// one chunk out while the sender copies the next in, so even a medium message needs several.
func (e *Engine) chunk(p *peer, size int64) int64 {
	if size <= int64(e.maxShort) {
		return size
	}
	most := int64(p.endpoint.MaxFrame - wire.HeaderSize)
	if p.endpoint.CostlyFrames {
		return most
	}
	// A frame costs about as much as this many bytes, and the last one's copy overlaps with nothing.
	const frameCost, unit = 4 << 10, 128
	if size/most*frameCost >= most {
		return most
	}
	frames := int64(1) // the square root of size/frameCost, rounded
	for (frames*frames+frames)*frameCost+frameCost/4 <= size {
		frames++
	}
	return min((size+frames*unit-1)/(frames*unit)*unit, most)
}
