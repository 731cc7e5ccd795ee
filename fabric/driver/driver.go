// Package driver defines how a network is found and opened. Package choice lists the drivers.
package driver

import (
	"errors"

	"dunlin/fabric"
	"dunlin/fabric/control"
)

// A Driver opens the fabric of one kind of device.
// Its package must build without cgo, for `dunlin info`, which only probes.
type Driver struct {
	// Name is the fabric's name in DUNLIN_FABRICS.
	Name string
	// IntelNames are the values of I_MPI_FABRICS that stand for it, besides ofi.
	IntelNames []string

	// Probe says what the fabric would use, or why it cannot work. It is cheap and loads no library.
	Probe func(getenv func(string) string) (uses string, _ error)

	// Open follows a good Probe. Other ranks may not call it, so it must not call Job.Barrier. One
	// follows, after which the fabric may Get what its peers have Put here. It is asked to reach only
	// peers whose Open succeeded too. After an error the job may go on without it.
	Open func(Setup) (fabric.Fabric, error)
}

// ErrNoDevice marks an error from Probe that is worth no warning: the host has no such hardware.
var ErrNoDevice = errors.New("this host has no such device")

// Setup is what a Driver needs from its process.
type Setup struct {
	Job    fabric.Job
	Getenv func(string) string
	// Control is what the fabric joins, to report failures and aborts and to use the progress thread.
	Control *control.Control
	// Warn prints a message. Any thread may call it.
	Warn func(string)

	// JobKey is random, and the same on every rank of the job.
	JobKey [16]byte
	// HostServed says that shared memory reaches all of this host's ranks.
	HostServed bool
	// MustCopy says that a memory checker has to see every write to the program's memory.
	MustCopy bool
	// Required says that the job ends if this fabric does not open.
	Required bool
	// Reaches reports whether this fabric is the way to another rank of the job. Any thread may ask,
	// after the barrier, and it may wait for the launcher.
	Reaches func(fabric.Peer) bool
}
