// Package sim is a fabric between goroutines, for tests. A seed decides its frame size, and when
// it delays frames and refuses to take them.
package sim

import (
	"math/rand/v2"
	"sync"

	"dunlin/fabric"
	"dunlin/fabric/futex"
)

// capacity is the most frames in flight from one rank to another.
const capacity = 4

type network struct {
	sync.Mutex
	ends    []*End
	aborted *int
}

// An End is one rank's fabric.Fabric.
type End struct {
	network  *network
	self     fabric.Peer
	maxFrame int
	random   *rand.Rand
	bell     futex.Bell
	building []byte
	inbox    [][][]byte // frames by sender, under the network's lock
}

// New returns the ends of a network of the given size.
func New(size int, seed uint64) []*End {
	n := &network{}
	maxFrame := fabric.MinFrame << rand.New(rand.NewPCG(seed, 0)).IntN(9)
	for rank := range size {
		n.ends = append(n.ends, &End{
			network: n, self: fabric.Peer(rank), maxFrame: maxFrame,
			random: rand.New(rand.NewPCG(seed, uint64(rank)+1)), inbox: make([][][]byte, size),
		})
	}
	return n.ends
}

// stall decides to hold something up for now, and makes sure that the rank tries again.
func (e *End) stall() bool {
	stalled := e.random.IntN(4) == 0
	if stalled {
		e.bell.Ring()
	}
	return stalled
}

// Connect implements fabric.Fabric.
func (e *End) Connect(fabric.Peer) error { return nil }

// MaxFrame implements fabric.Fabric.
func (e *End) MaxFrame() int { return e.maxFrame }

// Reserve implements fabric.Fabric.
func (e *End) Reserve(p fabric.Peer, n int) []byte {
	if n > e.maxFrame {
		panic("frame larger than MaxFrame")
	}
	e.network.Lock()
	defer e.network.Unlock()
	if len(e.network.ends[p].inbox[e.self]) == capacity || e.stall() {
		return nil
	}
	e.building = make([]byte, n, max(n, 16)) // smaller allocations are not aligned
	return e.building
}

// Commit implements fabric.Fabric.
func (e *End) Commit(p fabric.Peer) {
	e.network.Lock()
	defer e.network.Unlock()
	to := e.network.ends[p]
	to.inbox[e.self] = append(to.inbox[e.self], e.building)
	to.bell.Ring()
}

// Poll implements fabric.Fabric.
func (e *End) Poll(h fabric.Handler) (frames int) {
	start := e.random.IntN(len(e.inbox))
	for i := range e.inbox {
		from := fabric.Peer((start + i) % len(e.inbox))
		for frame := e.take(from); frame != nil; frame = e.take(from) {
			if frames++; !h.Frame(from, frame) {
				return frames
			}
		}
	}
	e.network.Lock()
	aborted := e.network.aborted
	e.network.Unlock()
	if aborted != nil {
		h.Aborted(*aborted)
	}
	return frames
}

func (e *End) take(from fabric.Peer) []byte {
	e.network.Lock()
	defer e.network.Unlock()
	if len(e.inbox[from]) == 0 || e.stall() {
		return nil
	}
	frame := e.inbox[from][0]
	e.inbox[from] = e.inbox[from][1:]
	e.network.ends[from].bell.Ring()
	return frame
}

// Bell implements fabric.Fabric.
func (e *End) Bell() *futex.Bell { return &e.bell }

// Abort implements fabric.Fabric.
func (e *End) Abort(status int) {
	e.network.Lock()
	defer e.network.Unlock()
	e.network.aborted = &status
	for _, end := range e.network.ends {
		end.bell.Ring()
	}
}

// Close implements fabric.Fabric.
func (e *End) Close() error { return nil }
