package fabric

import (
	"errors"

	"dunlin/fabric/sys/futex"
)

// A Network is a fabric that reaches other hosts. It must also carry a rank's frames to itself and to
// its own host, for jobs that use no shared memory. Its Close waits only for peers that it has
// exchanged frames with.
type Network interface {
	Fabric
	Direct
	Batcher
	Carrier

	// Connected reports whether every call to a peer has been answered. The bell rings when that changes.
	Connected() bool
}

// A Bounded network reaches only some of the ranks that have a network of its name.
type Bounded interface{ Reach() Reach }

// A Reach says which. Two ranks need the same Segment. If they have the same Adapter, which a network
// gives if it cannot loop back through it, they need the same Shortcut too.
type Reach struct{ Segment, Adapter, Shortcut string }

// A Driver opens the network of one kind of device. Package choice lists them.
// Its package must build without cgo, for `dunlin info`, which only probes.
type Driver struct {
	// Name is the network's name in DUNLIN_FABRICS.
	Name string
	// IntelNames are the values of I_MPI_FABRICS that stand for it, besides ofi.
	IntelNames []string

	// Probe says what the network would use, or why it cannot work. It is cheap and loads no library.
	Probe func(getenv func(string) string) (uses string, _ error)

	// Open follows a good Probe. Other ranks may not call it, so it must not call Job.Barrier. One
	// follows, after which the network may Get what its peers have Put here. It is asked to reach only
	// peers whose Open succeeded too. After an error the job may go on without it.
	Open func(Setup) (Network, error)
}

// ErrNoDevice marks an error from Probe that is worth no warning: the host has no such hardware.
var ErrNoDevice = errors.New("this host has no such device")

// Setup is what a Driver needs from its process.
type Setup struct {
	Job    Job
	Getenv func(string) string
	// JobKey is random, and the same on every rank of the job.
	JobKey [16]byte
	// HostServed says that shared memory reaches all of this host's ranks.
	HostServed bool
	// MustCopy says that a memory checker has to see every write to the program's memory.
	MustCopy bool
	// Required says that the job ends if this network does not open.
	Required bool
	// Reaches reports whether this network is the way to another rank of the job. Any thread may ask,
	// after the barrier, and it may wait for the launcher.
	Reaches func(Peer) bool
	// Bell is the one that the rank sleeps on.
	Wakeup *futex.Event
	// Fail ends the job, and Warn prints a message. Any thread may call them.
	Fail func(error)
	Warn func(string)
}
