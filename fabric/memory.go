package fabric

import "errors"

// Memory moves data straight between the buffers of two processes, with no frames. One side exposes a region,
// the core carries its key to the other side in a frame, and that side moves data into or out of the region.
// Transfers are in no order with frames.
type Memory interface {
	// Expose opens a region to whoever has the key. It returns the zero Key if it cannot, which is no failure.
	// If release is not nil, the caller calls it to close the region, once no transfer is under way.
	Expose(r Region) (key Key, release func())

	// Move starts a transfer. Transfers into one peer's Destinations start in the order that it exposed them.
	Move(t Transfer)
}

// Bulk is the way that the data of a large message takes to one peer.
type Bulk uint8

const (
	// InFrames sends it in frames like any other data.
	InFrames Bulk = iota
	// ByGet has the sender expose a Source, from which the receiver gets it.
	ByGet
	// ByPut has the receiver expose a Destination, into which the sender puts it.
	ByPut
)

// A Region is memory of this process, which is not empty, for a peer to access.
type Region struct {
	Use    Use
	Buffer []byte
	// Peer is connected, and is the only one that will get the key. A Window has none.
	Peer Peer
	// Done follows the filling of a Destination, which also closes it.
	Done Completion
}

// Use is what a Region is for.
type Use uint8

const (
	// Source is read by one transfer, from its start.
	Source Use = iota
	// Destination is filled by one transfer of its whole length.
	Destination
	// Window is read and written by any peer any number of times, with no part taken by this process.
	Window
)

// A Key stands for an exposed region. Only the fabric that made it knows what the words mean.
// The first is never 0, and words of 0 at the end cost nothing to send.
type Key [4]uint64

// Valid reports whether the key stands for a region.
func (k *Key) Valid() bool { return k[0] != 0 }

// A Transfer moves data between this process and a peer's region.
type Transfer struct {
	Peer   Peer
	Key    Key
	Offset uintptr // in a Window
	// Local is not empty, and is the fabric's until Done.
	Local []byte
	// Get reads the region into Local. Otherwise Local is written to the region.
	Get bool
	// PeerIdle says that the peer is likely to be polling with nothing to do, so it could share the copying.
	PeerIdle bool
	// Done follows once Local is free, and for a Window once the data has arrived too.
	Done Completion
}

// A Completion learns that the fabric has finished with a buffer. It is called once, by Poll, or for a
// Source perhaps by Move itself. Except for ErrUseFrames, an error means that the peer is lost or has closed.
type Completion interface{ Complete(err error) }

// Finished is a completion that a fabric keeps for its next Poll.
type Finished struct {
	Done Completion
	Err  error
}

// ErrUseFrames fails a get from a Source whose data can still be sent in frames. Local then holds anything.
var ErrUseFrames = errors.New("the data must be sent in frames")
