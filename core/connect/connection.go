// Package connect joins a process to its job, and opens the fabrics that reach the other ranks.
package connect

import (
	"dunlin/core/boot"
	"dunlin/fabric"
)

// A Connection is a process's place in its job.
type Connection struct {
	Job    boot.Job
	Fabric fabric.Fabric
	// Carriers are the fabrics that Fabric consists of.
	Carriers []fabric.Fabric
	// Island is the lowest rank that can share memory with this one.
	Island int
	// Borrow and Share are rma.Place's.
	Borrow func(loan fabric.Loan, size int) ([]byte, error)
	Share  func(token string, ranks, size int) (memory []byte, done func(), err error)
	// Crowded is set when ranks must share processors.
	Crowded bool
	// Networked is set when some peers have no rings.
	Networked bool
	// Connected reports whether every peer that was called has answered. It is set if Networked is.
	Connected func() bool
	// Offer lets other threads run.
	Offer func()
	// HasRings reports whether a peer shares memory with this process. It is nil if none does.
	HasRings func(fabric.Peer) bool

	networks
}

// Alarms is how fabrics speak up, from any thread and without the lock.
type Alarms struct {
	// Joined comes before the others, with a connection that is still being made.
	Joined func(*Connection)
	// Fail ends the job.
	Fail func(error)
	Warn func(string)
}

// OpenInBackground, called from Alarms.Joined, makes Open return as soon as the launcher has answered.
func (c *Connection) OpenInBackground(fail func(error)) { c.opening = newOpening(fail) }

// InBackground reports whether the fabrics must be awaited.
func (c *Connection) InBackground() bool { return c.opening != nil }

// Await returns when the fabrics that open in the background are open.
func (c *Connection) Await() { c.opening.await() }
