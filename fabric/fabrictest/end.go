package fabrictest

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dunlin/fabric"
	"dunlin/fabric/sys/mem"
)

// An end is a fabric that numbers the frames that it sends, and checks those that it receives.
type end struct {
	fabric.Fabric
	rank     Rank
	t        *testing.T
	self     fabric.Peer
	length   func(number int) int // of a frame; the same on all ends
	sent     map[fabric.Peer]int  // has the connected peers
	received map[fabric.Peer]int
	total    int // received
	aborted  []int
	releases []func()              // of the regions that it has exposed
	lost     map[fabric.Peer]error // nil unless losses are expected

	// onFrame, if set, runs in the handler and gives its result.
	onFrame func(from fabric.Peer) bool
}

func fill(frame []byte, from, to fabric.Peer, number int) []byte {
	var word [8]byte
	for i := 0; i < len(frame); i += len(word) {
		binary.BigEndian.PutUint64(word[:], uint64(number<<32^i<<12^int(from)<<6^int(to)+1)*0x9e37_79b9_7f4a_7c15)
		copy(frame[i:], word[:])
	}
	return frame
}

func (e *end) connect(to fabric.Peer) fabric.Endpoint {
	endpoint, err := e.Connect(to)
	assert.NoError(e.t, err)
	assert.GreaterOrEqual(e.t, endpoint.MaxFrame, e.Capabilities().MaxFrame)
	assert.Equal(e.t, endpoint.Bulk == fabric.InFrames, endpoint.Memory == nil)
	return endpoint
}

// trySend sends the next frame to a peer, if there is room.
func (e *end) trySend(to fabric.Peer) bool {
	number, connected := e.sent[to]
	if !connected {
		e.connect(to)
		e.sent[to] = 0
	}
	frame := e.Reserve(to, e.length(number))
	if frame == nil {
		return false
	}
	assert.Equal(e.t, e.length(number), len(frame))
	assert.Zero(e.t, mem.Addr(frame)%8, "alignment")
	fill(frame, e.self, to, number)
	e.Commit(to)
	e.sent[to]++
	return true
}

func (e *end) poll() bool {
	before := e.total
	frames := e.Poll(e)
	assert.Equal(e.t, e.total-before, frames, "Poll returns the number of frames")
	return frames > 0
}

// await repeats try until it succeeds. It sleeps as the contract allows, so a missing wake-up hangs it.
func (e *end) await(try func() bool) {
	var settled uint32
	for {
		ticket := e.Wakeup().Arm()
		if try() {
			return
		}
		timeout := 24 * time.Hour
		if ticket != settled {
			timeout, settled = fabric.Settle, ticket
		}
		e.Wakeup().Sleep(ticket, timeout)
	}
}

func (e *end) send(to fabric.Peer) { e.await(func() bool { return e.trySend(to) }) }

func (e *end) receiveUntil(total int) {
	for e.total < total {
		e.await(e.poll)
	}
}

// flood sends to a peer until it is refused many times in a row, or has sent more than any fabric
// should hold.
func (e *end) flood(to fabric.Peer) {
	const inARow, unbounded = 100, 64 << 20
	for refusals, bytes := 0, 0; refusals < inARow; refusals++ {
		for ; e.trySend(to); refusals = 0 {
			if bytes += e.length(e.sent[to]); bytes > unbounded {
				e.t.Fatal("no back-pressure")
			}
		}
	}
}

func (e *end) Frame(from fabric.Peer, frame []byte) bool {
	assert.Zero(e.t, mem.Addr(frame)%8, "alignment")
	assert.NoError(e.t, e.lost[from], "a frame has come from a lost peer")
	number := e.received[from]
	if want := fill(make([]byte, e.length(number)), from, e.self, number); string(frame) != string(want) {
		e.t.Errorf("frame %d from %d to %d is wrong: it has %d bytes, of %d", number, from, e.self, len(frame), len(want))
	}
	e.received[from]++
	e.total++
	return e.onFrame == nil || e.onFrame(from)
}

func (e *end) Lost(p fabric.Peer, cause error) {
	if assert.NotNil(e.t, e.lost, "%d lost %d: %v", e.self, p, cause) {
		assert.Error(e.t, cause)
		assert.NotContains(e.t, e.lost, p, "a loss is reported once")
		e.lost[p] = cause
	}
}

func (e *end) Aborted(status int) { e.aborted = append(e.aborted, status) }
