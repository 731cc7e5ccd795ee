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
	if len(room) < streamFrom {
		r.cursor.Pack(room)
		return
	}
	streaming, timed := p.stores.next()
	var start time.Duration
	if timed {
		start = time.Since(epoch)
	}
	if streaming {
		mem.Stream(room, e.nextBytes(r, len(room)))
	} else {
		r.cursor.Pack(room)
	}
	if timed {
		p.stores.report(float64(time.Since(epoch)-start) / float64(len(room)))
	}
}

var epoch = time.Now()

// nextBytes returns the next n packed bytes of a send.
func (e *Engine) nextBytes(r *Request, n int) []byte {
	if data, ok := r.Buffer.Contiguous(); ok {
		position := len(data) - int(r.cursor.Remaining())
		r.cursor.SetPosition(int64(position + n))
		return data[position:][:n]
	}
	if e.staging == nil {
		e.staging = make([]byte, e.maxFrame)
	}
	return e.staging[:r.cursor.Pack(e.staging[:n])]
}

// A storeChooser decides how data is written for one peer. When the two ranks share a cache, plain
// stores are twice as fast as streaming ones, which go through memory. When they do not, as on
// different sockets or core complexes, streaming is twice as fast. A virtual machine hides which is
// the case, and changes it, so the chooser times a piece of each kind now and then.
type storeChooser struct {
	confidence int // in streaming, which is used above 0
	countdown  int // pieces until the end of the next comparison
	current    float64
}

const (
	piecesBetweenComparisons = 128
	maxConfidence            = 2
	// Streaming also slows the reader, which the writer's clock does not see.
	streamingHandicap = 1.8
)

// next says how to write the next piece, and whether to report its time.
func (c *storeChooser) next() (streaming, timed bool) {
	if c.countdown--; c.countdown < 0 {
		c.countdown = 1
	}
	return (c.confidence > 0) != (c.countdown == 0), c.countdown <= 1
}

// report takes the time per byte of a piece: first of the current kind, then of the other.
func (c *storeChooser) report(cost float64) {
	if c.countdown == 1 {
		c.current = cost
		return
	}
	plain, streamed := c.current, cost
	if c.confidence > 0 {
		plain, streamed = streamed, plain
	}
	if plain > streamingHandicap*streamed {
		c.confidence = min(c.confidence+1, maxConfidence)
	} else {
		c.confidence = max(c.confidence-1, 1-maxConfidence)
	}
	// In doubt, look again soon.
	if c.countdown = 8; c.confidence == maxConfidence || c.confidence == 1-maxConfidence {
		c.countdown = piecesBetweenComparisons
	}
}
