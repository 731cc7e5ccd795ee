// Package fabric defines what the core needs from a transport: frames between peers.
// Matching, flow control of messages and everything else about MPI happen above it.
package fabric

import (
	"time"

	"dunlin/fabric/sys/futex"
)

// A Peer is an index into a process's table of the processes that it knows, itself included.
// The members of its own job come first, in rank order.
type Peer = int32

// A Fabric carries frames reliably and in order for each pair of peers. No method but Close waits
// for a peer, and only one thread at a time calls any but Abort.
type Fabric interface {
	// Connect prepares for sending to p. It is called once for a peer, before the first Reserve.
	// Receiving needs no Connect.
	Connect(p Peer) error

	// MaxFrame is the size of the largest frame, which is at least MinFrame.
	MaxFrame() int

	// Reserve returns n bytes, aligned to 8, to build p's next frame in. It returns nil when there
	// is no room yet, and then the bell rings once there may be.
	Reserve(p Peer, n int) []byte

	// Commit sends the frame from the last Reserve. No other call comes between the two.
	Commit(p Peer)

	// Poll hands frames that have arrived to h and returns their number. No peer is starved.
	Poll(h Handler) int

	// Bell rings when Poll or Reserve may have something new. A ring can be lost in the first
	// microseconds after arming: sleep for only Settle at first, then look again.
	Wakeup() *futex.Event

	// Abort tells every peer that it can reach at once that the job is over.
	Abort(status int)

	// Close releases the fabric. Frames that were committed are still delivered, and it may block
	// until the peers have taken them or closed too.
	Close() error
}

// A Handler receives what Poll finds. It may call Connect, Reserve and Commit.
type Handler interface {
	// Frame handles one frame, which is valid only during the call. Returning false ends the Poll.
	Frame(from Peer, frame []byte) (more bool)

	// Lost reports that traffic with a peer is impossible.
	Lost(p Peer, cause error)

	// Aborted reports that a peer called Abort. It comes once from each Poll that finds nothing else:
	// a rank that can go on may be about to print why the job failed, and a handler may put it off.
	Aborted(status int)
}

// A Batcher is a fabric that holds small frames back for a moment, to send several at once.
// Poll sends them too.
type Batcher interface {
	// Flush sends them now. With moreLikely, it need not if they are part of a long stream.
	Flush(moreLikely bool)
}

// A Carrier is a fabric that can account for itself.
type Carrier interface {
	// Name is the fabric's name in DUNLIN_FABRICS.
	Name() string

	// Traffic returns what it has taken for other processes, headers included, and for how many.
	Traffic() (bytes int64, peers int)
}

const (
	// MinFrame is the frame size that every fabric supports.
	MinFrame = 128

	// Settle is how long the first sleep on a newly armed bell may last. Senders look at the bell
	// without a memory barrier, which would double the cost of a small message, so a frame can
	// still be in the sender's store buffer while it sees the bell unarmed.
	Settle = time.Millisecond
)
