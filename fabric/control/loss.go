package control

import (
	"errors"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// This file is the policy for failures. A fabric only reports them, and fails its completions.
// The policy needs no lock of the core's or of a fabric's, so it acts whatever the program is doing.

type losses struct {
	survive     bool
	lost        map[fabric.Peer]bool // those that the process has survived
	undelivered []loss
	ending      bool // this rank has called Fail or Abort
}

type loss struct {
	peer  fabric.Peer
	cause error
}

// SurviveLosses changes the policy: a lost peer goes to Handler.Lost, and does not end the job.
func (c *Control) SurviveLosses() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.survive, c.lost = true, map[fabric.Peer]bool{}
}

// Lost reports that traffic with a peer has become impossible. The cause names the peer, and is a
// whole message for the user. A peer may be reported more than once, and by several fabrics.
func (m *Member) Lost(p fabric.Peer, cause error) {
	c := m.control
	c.mutex.Lock()
	survive := c.survive
	if survive && !c.lost[p] {
		c.lost[p], c.undelivered = true, append(c.undelivered, loss{p, cause})
	}
	c.mutex.Unlock()
	if survive {
		c.signal()
	} else {
		m.Failed(cause)
	}
}

// Failed reports an error that no process survives, such as that of a device. It ends the job, unless the
// job is ending already or the fabric closes first. A Symptom waits for the grace period, as does anything
// that follows another rank's abort.
func (m *Member) Failed(cause error) {
	if _, symptom := errors.AsType[fabric.Symptom](cause); symptom || m.Aborting() {
		limit.AfterFunc(fabric.Grace, func() { m.endJob(cause) })
	} else {
		m.endJob(cause)
	}
}

func (m *Member) endJob(cause error) {
	c := m.control
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.ending && !m.closed {
		c.ending = true
		m.background.Go(func() { c.config.Fail(cause) })
	}
}

func (c *Control) takeLosses() (taken []loss) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.pending.Store(false); c.aborted.Load() != nil { // in this order, since spread does not take the mutex
		c.pending.Store(true)
	}
	taken, c.undelivered = c.undelivered, nil
	return taken
}
