package control

import (
	"time"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// An abort goes two ways. It follows the frames on each connection, so that the peer does not take the end of
// that connection for a death. And each rank that hears of it tells its neighbours in a binary tree of all
// ranks, whatever its program is doing, so that it reaches those that no connection leads to.

// AbortTime is the longest that a rank puts off its exit to pass on an abort.
const AbortTime = 500 * time.Millisecond

// Abort implements fabric.Fabric, for all of the process's fabrics.
func (m *Member) Abort(status int) { m.control.Abort(status) }

// Abort tells the other ranks that the job is over. It may run while a call that a signal has interrupted
// holds a fabric's lock for good, and a peer may never read. So other threads do the work, and it gives up soon.
func (c *Control) Abort(status int) {
	notified := make(chan struct{})
	c.mutex.Lock()
	c.ending, c.notices = true, c.notices+1
	c.mutex.Unlock()
	c.spread(status)
	for _, m := range c.open() {
		if m.transport.AbortConnected != nil {
			m.notify(func() { m.transport.AbortConnected(status) })
		}
	}
	c.mutex.Lock()
	c.notified = notified
	c.mutex.Unlock()
	c.countNotices(-1)

	deadline := limit.NewTimer(AbortTime)
	defer deadline.Stop()
	select {
	case <-notified:
	case <-deadline.C:
	}
}

// HeardAbort reports a peer's abort.
func (m *Member) HeardAbort(status int) { m.control.spread(status) }

// Aborting reports whether this rank has aborted the job, or heard that another has.
func (m *Member) Aborting() bool { return m.control.aborted.Load() != nil }

// spread acts on the first abort only.
func (c *Control) spread(status int) {
	if !c.aborted.CompareAndSwap(nil, &status) {
		return
	}
	for _, m := range c.open() {
		if m.transport.AbortPeer == nil {
			continue
		}
		self := fabric.Peer(c.config.Job.Rank())
		for _, p := range []fabric.Peer{(self - 1) / 2, 2*self + 1, 2*self + 2} {
			if p != self && int(p) < c.config.Job.Size() {
				m.notify(func() { m.transport.AbortPeer(p, status) })
			}
		}
	}
	c.signal()
}

// notify sends a notice in the background.
func (m *Member) notify(send func()) {
	m.control.countNotices(1)
	if !m.Go(func() {
		send()
		m.control.countNotices(-1)
	}) {
		m.control.countNotices(-1)
	}
}

func (c *Control) countNotices(change int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.notices += change; c.notices == 0 && c.notified != nil {
		close(c.notified)
		c.notified = nil
	}
}
