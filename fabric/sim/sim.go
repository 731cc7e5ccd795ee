// Package sim is a fabric between goroutines, for tests. A seed decides its frame size, and when
// it delays frames and refuses to take them. Its memory and work follow the pairs that talk, so it
// runs thousands of ranks.
package sim

import (
	"math/rand/v2"
	"slices"
	"sync"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/futex"
)

// capacity is the most frames in flight from one rank to another.
const capacity = 4

type network struct {
	ends     []*End
	maxFrame int
	calm     bool
}

// An End is one rank's fabric.Fabric.
type End struct {
	*control.Member
	// Control hears of no failure from the fabric, since nothing in it can fail.
	Control *control.Control

	network  *network
	self     fabric.Peer
	random   *rand.Rand
	wakeup   futex.Event
	building []byte
	links    map[fabric.Peer]*link // from this end
	visiting []*link
	lost     []fabric.Peer

	mu      sync.Mutex
	waiting []*link // those to this end that have frames
}

// A link is one direction between two ends.
type link struct {
	from, to *End
	sent     Tally
	frames   [][]byte // under to.mu
}

// A Tally counts traffic. The bytes include the headers of the layers above.
type Tally struct{ Frames, Bytes int }

// New returns the ends of a network of the given size.
func New(size int, seed uint64) []*End {
	return connect(&network{maxFrame: fabric.MinFrame << rand.New(rand.NewPCG(seed, 0)).IntN(9)}, size, seed)
}

// Calm returns a network for counting traffic: it has large frames, and holds nothing up by chance.
func Calm(size int) []*End { return connect(&network{maxFrame: 64 << 10, calm: true}, size, 0) }

func connect(n *network, size int, seed uint64) []*End {
	for rank := range size {
		e := &End{network: n, self: fabric.Peer(rank), links: map[fabric.Peer]*link{}, random: rand.New(rand.NewPCG(seed, uint64(rank)+1))}
		e.Control = control.New(control.Config{Wakeup: &e.wakeup, Fail: func(cause error) { panic(cause) }})
		e.Member = e.Control.Join(control.Transport{Drop: func(p fabric.Peer, _ error) { e.lost = append(e.lost, p) }})
		n.ends = append(n.ends, e)
	}
	return n.ends
}

// TakeSent returns what this end has sent to each peer since the last call.
func (e *End) TakeSent() map[fabric.Peer]Tally {
	sent := map[fabric.Peer]Tally{}
	for p, l := range e.links {
		if l.sent.Frames > 0 {
			sent[p], l.sent = l.sent, Tally{}
		}
	}
	return sent
}

// stall decides to hold something up for now, and makes sure that the rank tries again.
func (e *End) stall() bool {
	stalled := !e.network.calm && e.random.IntN(4) == 0
	if stalled {
		e.wakeup.Wake()
	}
	return stalled
}

// Name implements fabric.Fabric.
func (e *End) Name() string { return "sim" }

// Capabilities implements fabric.Fabric.
func (e *End) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: e.network.maxFrame}
}

// Connect implements fabric.Fabric.
func (e *End) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	if e.links[p] == nil {
		e.links[p] = &link{from: e, to: e.network.ends[p]}
	}
	return fabric.Endpoint{MaxFrame: e.network.maxFrame}, nil
}

// Traffic implements fabric.Fabric, for what TakeSent has not taken.
func (e *End) Traffic() (bytes int64, peers int) {
	for p, l := range e.links {
		if p != e.self && l.sent.Frames > 0 {
			bytes += int64(l.sent.Bytes)
			peers++
		}
	}
	return bytes, peers
}

// Reserve implements fabric.Fabric.
func (e *End) Reserve(p fabric.Peer, n int) []byte {
	if n > e.network.maxFrame {
		panic("frame larger than MaxFrame")
	}
	l := e.links[p]
	l.to.mu.Lock()
	full := len(l.frames) == capacity
	l.to.mu.Unlock()
	if full || e.stall() {
		return nil
	}
	e.building = make([]byte, n, max(n, 16)) // smaller allocations are not aligned
	return e.building
}

// Commit implements fabric.Fabric.
func (e *End) Commit(p fabric.Peer) {
	l := e.links[p]
	l.sent.Frames++
	l.sent.Bytes += len(e.building)
	l.to.mu.Lock()
	defer l.to.mu.Unlock()
	if len(l.frames) == 0 {
		l.to.waiting = append(l.to.waiting, l)
	}
	l.frames, e.building = append(l.frames, e.building), nil
	l.to.wakeup.Wake()
}

// Poll implements fabric.Fabric.
func (e *End) Poll(h fabric.Handler) (frames int) {
	e.mu.Lock()
	e.visiting = append(e.visiting[:0], e.waiting...)
	e.mu.Unlock()
	e.random.Shuffle(len(e.visiting), func(i, j int) { e.visiting[i], e.visiting[j] = e.visiting[j], e.visiting[i] })
	for _, l := range e.visiting {
		for frame := e.take(l); frame != nil; frame = e.take(l) {
			if frames++; !h.Frame(l.from.self, frame) {
				return frames
			}
		}
	}
	if frames == 0 {
		e.Deliver(h)
	}
	return frames
}

func (e *End) take(l *link) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(l.frames) == 0 || slices.Contains(e.lost, l.from.self) || e.stall() {
		return nil
	}
	frame := l.frames[0]
	if l.frames = slices.Delete(l.frames, 0, 1); len(l.frames) == 0 {
		i := slices.Index(e.waiting, l)
		e.waiting = slices.Delete(e.waiting, i, i+1)
	}
	l.from.wakeup.Wake()
	return frame
}

// Abort implements fabric.Fabric.
func (e *End) Abort(status int) {
	for _, end := range e.network.ends {
		end.HeardAbort(status)
	}
}

// Close implements fabric.Fabric.
func (e *End) Close() error {
	e.Leave()
	return nil
}
