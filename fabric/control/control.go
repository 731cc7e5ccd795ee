// Package control is what a process does about the life and death of its peers, whichever fabrics reach them.
// It spreads an abort, says which peers to watch, decides whether a loss ends the job, and closes a fabric.
// A fabric joins it, and supplies only the steps that depend on its wire.
package control

import (
	"slices"
	"sync"
	"sync/atomic"

	"dunlin/fabric"
	"dunlin/fabric/progress"
	"dunlin/fabric/sys/futex"
)

// Config is what a Control needs from its process.
type Config struct {
	Job fabric.Job
	// Wakeup is the event that the rank sleeps on. All of its fabrics signal it.
	Wakeup *futex.Event
	// Fail ends the job. It is called on a thread of its own, since the program may not call MPI for hours.
	Fail func(error)
}

// A Control serves all the fabrics of one process. Any thread may call it, with any lock held.
type Control struct {
	config  Config
	thread  *progress.Thread
	aborted atomic.Pointer[int] // the job's exit status
	pending atomic.Bool         // Deliver has something for a handler

	mutex    sync.Mutex // guards the rest, and the members' state; nothing is called with it held
	members  []*Member
	notices  int           // of an abort, that are being sent
	notified chan struct{} // closed when that falls to 0, if Abort is waiting
	losses
}

// New returns a Control that has no fabric yet, and no thread.
func New(config Config) *Control {
	return &Control{config: config, thread: progress.New(config.Fail)}
}

// A Transport is a fabric's own steps. Any may be nil. Control calls all but Heartbeat without the progress
// thread's lock.
type Transport struct {
	// Drop ends all traffic with a lost peer, which the fabric may never have heard of: no more frames
	// are delivered, and the completions fail with the cause. It runs inside Deliver.
	Drop func(p fabric.Peer, cause error)
	// Alert makes the fabric's Inbox stop being quiet, so that it is polled. Any thread may call it.
	Alert func()

	// AbortConnected sends an abort to the peers that have a connection, after the frames committed so far.
	// AbortPeer sends one to a rank that may have none. Each runs on a thread of its own, and returns
	// once the notice is out, or within about AbortTime if it cannot be.
	AbortConnected func(status int)
	AbortPeer      func(p fabric.Peer, status int)

	// WatchHost starts to watch a rank's host, with no help from the rank, and reports it lost if it falls silent.
	WatchHost func(p fabric.Peer) error
	// Heartbeat probes the idle connections. It runs on the progress thread, and so has that lock.
	Heartbeat func()

	// Connecting reports whether a peer has yet to answer. The fabric signals Wakeup when that changes.
	Connecting func() bool
	// SayGoodbye comes before and after each poll of a fabric that is closing. It sends the goodbyes that are due,
	// and reports whether nothing is left to wait for. Drain needs it.
	SayGoodbye func() (done bool)
}

// A Member is one fabric's part in a Control. A fabric embeds it, and so has Wakeup and Abort.
type Member struct {
	// Thread is the fabric's use of the process's progress thread.
	Thread *progress.Client

	control    *Control
	transport  Transport
	heartbeat  progress.Timer
	background sync.WaitGroup
	closed     bool
}

// Join adds a fabric, whose steps may be called from then on. It takes the progress thread's lock.
func (c *Control) Join(transport Transport) *Member {
	m := &Member{Thread: c.thread.NewClient(), control: c, transport: transport}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.members = append(slices.Clip(c.members), m)
	return m
}

// open returns the members that have not closed. The slice is never changed.
func (c *Control) open() []*Member {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.members
}

// Wakeup returns the event that the rank sleeps on.
func (c *Control) Wakeup() *futex.Event { return c.config.Wakeup }

// Wakeup implements fabric.Fabric.
func (m *Member) Wakeup() *futex.Event { return m.control.config.Wakeup }

// Connected reports whether every peer that was called has answered. Wakeup is signalled when that changes.
func (c *Control) Connected() bool {
	return !slices.ContainsFunc(c.open(), func(m *Member) bool { return m.transport.Connecting != nil && m.transport.Connecting() })
}

// Go runs work that would hold up the progress thread, and reports whether it will: none starts once the
// fabric has closed. Leave waits for it.
func (m *Member) Go(work func()) bool {
	m.control.mutex.Lock()
	defer m.control.mutex.Unlock()
	if !m.closed {
		m.background.Go(work)
	}
	return !m.closed
}

// Deliver ends a Poll that has found nothing. It tells the handler of lost peers and of an abort.
// The fabric must hold no lock.
func (m *Member) Deliver(h fabric.Handler) {
	if m.control.pending.Load() {
		m.deliver(h)
	}
}

func (m *Member) deliver(h fabric.Handler) {
	c := m.control
	for _, lost := range c.takeLosses() {
		for _, other := range c.open() {
			if other.transport.Drop != nil {
				other.transport.Drop(lost.peer, lost.cause)
			}
		}
		h.Lost(lost.peer, lost.cause)
		c.config.Wakeup.Wake() // the failed completions are for the next Poll
	}
	if status := c.aborted.Load(); status != nil {
		h.Aborted(*status)
	}
}

// signal has the rank poll soon, after something has been left for Deliver.
func (c *Control) signal() {
	c.pending.Store(true)
	for _, m := range c.open() {
		if m.transport.Alert != nil {
			m.transport.Alert()
		}
	}
	c.config.Wakeup.Wake()
}
