package p2p

const (
	// MessageCost is the credit that an eager message takes on top of its size.
	MessageCost = 256

	// NearWrap is where the 32-bit counters start, so that a fault in their wrapping shows in any test,
	// and not only in a long job. It is even.
	NearWrap = 1<<32 - 16

	// Short is the Kind of a frame that holds a whole message, right after the Envelope.
	Short = 1
)

// An Envelope starts every frame.
type Envelope struct {
	Kind    uint32
	Context uint32 // as the receiver numbers it
	Source  int32  // the sender's rank in the communicator
	Tag     int32
}

// A Peer is the state of the traffic with one process.
type Peer struct {
	Out     uintptr // *ring.Writer
	In      uintptr // *ring.Reader
	Credit  int64   // eager data that may still be sent
	Slack   int64   // eager data that may still be received before credit is due back
	Backlog uint32  // sends that Go has queued; they go first
	Held    uint32  // unexpected messages that Go holds; they come first
	Bulky   uint32  // its last message to reach Go was too large for the lane
	Sent    uint32  // frames, for the proof of a deadlock
	Handled uint32  // likewise
	Tally   uintptr // *profile.Tally, or 0
}
