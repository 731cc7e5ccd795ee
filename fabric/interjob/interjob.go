// Package interjob defines the fabric between the processes of different jobs. Package tcp implements it,
// and core/dyn uses it.
package interjob

import (
	"time"

	"dunlin/fabric"
)

// A JobKey is random, and the same on every rank of a job.
type JobKey [16]byte

// An Identity is the same in every process that knows the one that it names.
type Identity struct {
	Job  JobKey
	Rank int32
}

// MaxAddress is the length of the longest name of a port, or address of a process. MPICH's Fortran
// programs have room for no more.
const MaxAddress = 255

// A Network reaches the processes of other jobs. Their peer numbers follow the job's own.
// Anyone who knows an address or a port's name is trusted as a rank is.
type Network interface {
	fabric.Fabric

	// Address is what another process needs in order to call this one.
	Address() string
	// Introduce returns a process's number, which it may have had before. Messages use the name.
	Introduce(who Identity, address, name string) (fabric.Peer, error)
	// Unused returns the peers that have no connection, and whose job is not held.
	Unused() []fabric.Peer
	// Forget frees the number of such a peer, unless it has called since.
	Forget(p fabric.Peer) bool

	// Hold says whether this process depends on a job. Only while it does is a peer from that job reported lost.
	Hold(job JobKey, held bool)
	// Monitor connects to a peer for no other reason than to learn of its end, or its host's.
	Monitor(p fabric.Peer)
	// Connected reports whether every peer that was called has answered. Wakeup is signalled when that changes.
	Connected() bool
	// Disconnecting counts the calls that are about to let go of a job, which a loss should not overtake.
	Disconnecting(change int)
	// Released reports whether no peer with a connection holds this job. Close waits for none, so this
	// must come first. Wakeup is signalled when it changes.
	Released() bool

	// OpenPort returns a port that queues calls from now on.
	OpenPort() Port
	// Call exchanges messages with whoever accepts at a port. A timeout of 0 waits for that for ever.
	Call(port string, message []byte, timeout time.Duration) Exchange
}

// A Port is where two processes that do not know each other exchange one message each way.
type Port interface {
	Name() string
	// Accept exchanges messages with the next caller that is still there.
	Accept(message []byte) Exchange
	// Close turns callers away, and fails the Accepts that have none.
	Close()
}

// An Exchange goes on in the background. Wakeup is signalled when it is done.
type Exchange interface {
	Done() bool
	// Result returns the other side's message, once it is done.
	Result() ([]byte, error)
}
