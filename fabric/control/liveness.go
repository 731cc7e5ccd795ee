package control

import (
	"time"

	"dunlin/fabric"
)

// WatchPeers starts to look for peers that have been silent for deadAfter, unless that is 0. A rank that only
// waits or computes sends nothing that could fail. So idle connections get a heartbeat, and the first rank of
// each host watches the next host, because a rank may wait for a peer that it has no connection to.
func (m *Member) WatchPeers(deadAfter time.Duration) error {
	if deadAfter == 0 {
		return nil
	}
	if beat := m.transport.Heartbeat; beat != nil {
		m.heartbeat.Handler = func() {
			beat()
			m.Thread.Within(deadAfter/4, &m.heartbeat)
		}
		m.Thread.Lock()
		m.Thread.Within(deadAfter/4, &m.heartbeat)
		m.Thread.Unlock()
	}
	job := m.control.config.Job
	if m.transport.WatchHost == nil || int(fabric.Neighbours(job)[0]) != job.Rank() {
		return nil
	}
	if next, ok := nextHost(job); ok {
		return m.transport.WatchHost(next)
	}
	return nil
}

// nextHost returns the first rank of the host after this one in the ring of hosts, unless there is only one.
func nextHost(job fabric.Job) (_ fabric.Peer, ok bool) {
	own := job.Host(job.Rank())
	for rank := range job.Size() {
		if job.Host(rank) == own+1 {
			return fabric.Peer(rank), true
		}
	}
	return 0, own != 0
}
