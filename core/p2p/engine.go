// Package p2p moves messages over a fabric: protocols, flow control, matching and progress.
// docs/internals/messages.md explains them, and core/wire has the frames.
//
// A message of up to EagerLimit bytes is eager while its sender has credit. Any other begins with an RTS, and its
// data follows the receiver's CTS. All work happens on the calling thread, under the engine's lock, and allocates
// nothing once the free lists are warm.
//
// A send starts in short.go if it can leave at once, and otherwise in send.go. A receive starts in view.go if its
// message is already here, and otherwise in receive.go. progress.go handles the frames that arrive.
package p2p

import (
	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/mem"
)

// EagerLimit is the largest message that is sent before the receiver asks for it.
const EagerLimit = 64 << 10

// Config is what an Engine needs from its process.
type Config struct {
	Fabric     fabric.Fabric
	Peers      int
	Shared     *Shared
	WaitPolicy WaitPolicy
	Budget     int64 // unexpected data to hold for all peers together; the same on every rank

	// Calling, if set, holds the call of whichever thread has the lock.
	Calling *Call
	// Lost and Aborted end the process. Lost is for a peer that cannot be connected, or has sent nonsense.
	Lost    func(p fabric.Peer, cause error)
	Aborted func(status int)
}

// An Engine is one process's end of all its traffic.
type Engine struct {
	config      Config
	fabric      fabric.Fabric
	flushFabric func(moreLikely bool) // nil unless the fabric holds frames back
	networked   bool                  // some frames are in no ring
	shared      *Shared
	inbox       *ring.Inbox // nil unless rings are all that the fabric has
	maxFrame    int         // that every peer takes
	maxShort    int         // of a message in a short frame

	peers []*peer // nil until used

	// Each part is declared in the file that does most with it.
	activity
	sends
	bulk
	contexts contextTable
	unexpected
	shares
	buffering
	threads

	progressThread *progressThread // nil until it is needed
	background     bool            // it holds the lock
	polls          uint64          // by the program's threads
	served         int             // things that other ranks may ask for at any time, such as windows
	postponed      []Task          // that only a thread of the program's may run

	// Released, if set, learns of each context that has been given up. It may be in the middle of progress.
	Released func(*Context)
	// Observer is how diagnosis follows the engine.
	Observer Observer
	// Scratch is memory for the duration of an operation.
	Scratch mem.Pool
}

// New returns an engine. Its methods need the lock in config.Shared.
func New(config Config) *Engine {
	const maxShort = 16 << 10 // a larger message gains from being in several frames
	if config.Calling == nil {
		config.Calling = new(Call)
	}
	e := &Engine{
		config: config, shared: config.Shared,
		maxShort:   min(maxShort, config.Fabric.Capabilities().MaxFrame-wire.HeaderSize),
		bulk:       bulk{releases: map[*Request]func(){}},
		shares:     newShares(config.Budget, config.Peers),
		peers:      make([]*peer, config.Peers),
		unexpected: unexpected{unanswered: map[sendID]*Message{}},
	}
	e.Widen(config.Fabric)
	return e
}

// Widen replaces the fabric by one that contains it, with the same Wakeup and no smaller MaxFrame.
func (e *Engine) Widen(f fabric.Fabric) {
	can := f.Capabilities()
	if can.Network && !e.networked {
		e.busy += e.posted // as countPosted would have
	}
	e.fabric, e.inbox, e.flushFabric, e.networked, e.maxFrame = f, can.Inbox, can.Flush, can.Network, can.MaxFrame
	for _, p := range e.peers {
		if p != nil && p.connected {
			e.connect(p) // the new fabric has yet to learn of it
		}
	}
	e.Notify() // a sleeper has yet to poll the new part
}
