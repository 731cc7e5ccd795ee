package fabric

import "time"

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

// Guests is a Network to the processes of other jobs. Their peer numbers follow the job's own.
// Anyone who knows an address or a port's name is trusted as a rank is.
type Guests interface {
	Network

	// Address is what another process needs in order to call this one.
	Address() string
	// Introduce returns a process's number, which it may have had before. Messages use the name.
	Introduce(who Identity, address, name string) (Peer, error)
	// Unused returns the guests that have no connection, and whose job is not held.
	Unused() []Peer
	// Forget frees the number of such a guest, unless it has called since.
	Forget(p Peer) bool

	// Hold says whether this process depends on a job. While it does, losing a guest from that job is fatal.
	Hold(job JobKey, held bool)
	// Anchor connects to a guest for no other reason than to learn of its end, or its host's.
	Anchor(p Peer)
	// Parting counts the calls that are about to let go of a job, which a loss should not overtake.
	Parting(change int)
	// Released reports whether no guest with a connection holds this job. Close waits for none, so this
	// must come first. The bell rings when it changes.
	Released() bool

	// OpenPort returns a port that queues calls from now on.
	OpenPort() Port
	// Call swaps messages with whoever accepts at a port. A patience of 0 waits for that for ever.
	Call(port string, message []byte, patience time.Duration) Swap
}

// A Port is where two processes that do not know each other swap one message each way.
type Port interface {
	Name() string
	// Accept swaps messages with the next caller that is still there.
	Accept(message []byte) Swap
	// Close turns callers away, and fails the Accepts that have none.
	Close()
}

// A Swap goes on in the background. The bell rings when it is done.
type Swap interface {
	Done() bool
	// Result returns the other side's message, once it is done.
	Result() ([]byte, error)
}
