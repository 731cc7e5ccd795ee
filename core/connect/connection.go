// Package connect joins a process to its job, and opens the fabrics that reach the other ranks.
package connect

import (
	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/choice"
	"dunlin/fabric/control"
	"dunlin/fabric/interjob"
	"dunlin/fabric/router"
	"dunlin/fabric/shm"
	"dunlin/fabric/tcp"
)

// A Connection is a process's place in its job. A test fills in the exported fields that it needs.
type Connection struct {
	Job boot.Job
	// Fabric reaches every peer. It is the one of Fabrics, or a router over them.
	Fabric  fabric.Fabric
	Fabrics []fabric.Fabric

	// MemoryDomain is the lowest rank that can share memory with this one.
	MemoryDomain int
	// UsesSharedMemory is set if the settings let messages, and so windows, use that memory.
	UsesSharedMemory bool
	// These give a window its shared memory, as package shm's do.
	CreateFile func() (file fabric.SharedFile, end func())
	MapFile    func(file fabric.SharedFile, size int) ([]byte, error)
	MapByToken func(token string, ranks, size int) (memory []byte, done func(), err error)

	// Crowded is set when ranks must share processors.
	Crowded bool
	// Yield lets other threads run.
	Yield func()

	callbacks Callbacks

	// Any of these may be nil.
	opening  *opening // if the fabrics open in the background
	control  *control.Control
	router   *router.Router
	local    *shm.Fabric
	devices  *choice.Devices
	tcp      *tcp.Fabric // serves every rank that nothing better does
	interJob interjob.Network
}

// Callbacks are how the opening and the fabrics reach the process, from any thread and without its lock.
type Callbacks struct {
	// Joined comes before the others, with a connection that is still being made.
	Joined func(*Connection)
	// Fail ends the job.
	Fail func(error)
	Warn func(string)
}

// OpenInBackground, called from Callbacks.Joined, makes Open return as soon as the launcher has answered.
func (c *Connection) OpenInBackground(fail func(error)) { c.opening = newOpening(fail) }

// InBackground reports whether the fabrics must be awaited.
func (c *Connection) InBackground() bool { return c.opening != nil }

// Await returns when the fabrics that open in the background are open.
func (c *Connection) Await() { c.opening.await() }
