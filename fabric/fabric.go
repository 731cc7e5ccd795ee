// Package fabric defines what the core needs from a transport: frames between peers, and bulk data
// between their buffers. Matching, flow control of messages and everything else about MPI happen above it.
// docs/internals/fabrics.md has the design, and the steps for adding a fabric.
package fabric

import (
	"time"

	"dunlin/fabric/ring"
	"dunlin/fabric/sys/futex"
)

// A Peer is an index into a process's table of the processes that it knows, itself included.
// The members of its own job come first, in rank order.
type Peer = int32

// A Fabric carries frames reliably and in order for each pair of peers, a rank and itself included.
// Only Close waits for a peer, unless the fabric documents an exception. One thread at a time calls
// any method but Abort. Package fabrictest checks these contracts.
type Fabric interface {
	// Name is the fabric's name in DUNLIN_FABRICS.
	Name() string

	// Capabilities returns what holds for all peers.
	Capabilities() Capabilities

	// Connect prepares for sending to p, and says what can be done with p. It comes before the first
	// Reserve for p, and may be repeated. Receiving frames needs no Connect.
	Connect(p Peer) (Endpoint, error)

	// Reserve returns n bytes, aligned to 8, to build p's next frame in. n is from 1 to the endpoint's
	// MaxFrame. It returns nil when there is no room yet, and then Wakeup is signalled once there may be.
	// Frames for a lost peer are refused or discarded.
	Reserve(p Peer, n int) []byte

	// Commit sends the frame from the last Reserve. No other call comes between the two.
	// The frame arrives even if this process makes no further call.
	Commit(p Peer)

	// Poll hands frames that have arrived to h, and calls the completions that are due. It returns the
	// number of frames, plus any steps that it made with bulk data. No peer is starved.
	Poll(h Handler) int

	// Wakeup is signalled when Poll or Reserve may have something new. A signal can be missed in the first
	// microseconds after arming the event: sleep for only Settle at first, then poll again.
	Wakeup() *futex.Event

	// Traffic returns the bytes taken for other processes, headers included, and how many those are.
	Traffic() (bytes int64, peers int)

	// Abort tells every peer that it can reach at once that the job is over. It returns within a second.
	Abort(status int)

	// Close releases the fabric. Frames that were committed are still delivered. It may block until the peers
	// that it has exchanged frames with have taken them, have closed too, or are lost.
	Close() error
}

// Capabilities is what a fabric declares about itself. The zero value of any field but MaxFrame is valid.
type Capabilities struct {
	// MaxFrame is a frame size that every endpoint takes. It is at least MinFrame.
	MaxFrame int

	// Network is set if some frames can be found only by Poll, and not by looking at an endpoint's Ring.
	Network bool

	// Inbox is set if every endpoint has a Ring. While it is quiet, Poll would find nothing.
	Inbox *ring.Inbox

	// Flush is set if Commit holds small frames back for a moment, to send several at once. It sends them
	// now, as Poll does too. With moreLikely, it need not if they are part of a long stream.
	Flush func(moreLikely bool)

	// OneSided is set if the fabric can expose a Window. Its transfers need no Connect.
	OneSided Memory

	// Reach is set if two ranks that both have this fabric may still be unable to use it.
	Reach Reach
}

// Reach tells which ranks a device connects. Two ranks need the same Segment. If they have the same
// Adapter, which a fabric gives if it cannot loop back through it, they need the same Loopback too.
type Reach struct{ Segment, Adapter, Loopback string }

// An Endpoint says what can be done with one peer. The zero value of any field but MaxFrame is valid.
type Endpoint struct {
	// MaxFrame is the size of the largest frame for this peer.
	MaxFrame int

	// CostlyFrames is set if each frame costs a system call or the like. The core then fills every frame.
	// Otherwise it splits a medium message, so that the copies of the two sides overlap.
	CostlyFrames bool

	// Ring is set if frames go through rings in shared memory, which the core may then use directly.
	Ring *ring.Link

	// Bulk says how a large message moves. Both ends of a pair give the same answer, or InFrames.
	Bulk Bulk

	// Memory is set unless Bulk is InFrames.
	Memory Memory
}

// A Handler receives what Poll finds. It may call Connect, Reserve, Commit and Memory's methods.
type Handler interface {
	// Frame handles one frame, which is valid only during the call. Returning false ends the Poll.
	Frame(from Peer, frame []byte) (more bool)

	// Lost reports, once, a peer whose loss this process survives. Package control decides that.
	// No frame from p follows, and the completions that involve p fail.
	Lost(p Peer, cause error)

	// Aborted reports that a peer called Abort. It comes once from each Poll that finds nothing else:
	// a rank that can go on may be about to print why the job failed, and a handler may put it off.
	Aborted(status int)
}

const (
	// MinFrame is the frame size that every fabric supports.
	MinFrame = 128

	// Settle is how long the first sleep on a newly armed Wakeup may last. Senders read that event without
	// a memory barrier, which would double the cost of a small message. So a frame can still be in the
	// sender's store buffer when the sender finds the event unarmed.
	Settle = time.Millisecond
)
