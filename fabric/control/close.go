package control

import (
	"slices"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// Drain begins a fabric's Close. It polls the fabric, and discards what comes, until Transport.SayGoodbye
// is done or the job is aborted. Then it calls Leave.
func (m *Member) Drain(f fabric.Fabric) {
	m.transport.SayGoodbye()
	for wakeup := m.Wakeup(); ; {
		ticket := wakeup.Arm()
		idle := f.Poll(Discard{}) == 0
		if m.transport.SayGoodbye() || m.Aborting() {
			break
		}
		if idle {
			wakeup.Sleep(ticket, limit.Step)
		}
	}
	m.Leave()
}

// Leave undoes Join, after which the fabric can release what it has. Failures that are still in their grace
// period are forgotten. It returns once none of the fabric's steps, handlers or background work can run.
func (m *Member) Leave() {
	c := m.control
	c.mutex.Lock()
	m.closed, c.members = true, slices.DeleteFunc(slices.Clone(c.members), func(other *Member) bool { return other == m })
	c.mutex.Unlock()
	m.background.Wait()
	m.Thread.Stop()
}

// Discard is a fabric.Handler that ignores everything.
type Discard struct{}

// Frame implements fabric.Handler.
func (Discard) Frame(fabric.Peer, []byte) bool { return true }

// Lost implements fabric.Handler.
func (Discard) Lost(fabric.Peer, error) {}

// Aborted implements fabric.Handler.
func (Discard) Aborted(int) {}
