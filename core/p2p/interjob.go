package p2p

import (
	"dunlin/fabric"
)

// interJobShare is the credit between processes of different jobs, whose sizes and budgets need not agree.
const interJobShare = 4 * EagerLimit

// newInterJobPeer makes room for a peer from another job.
func (e *Engine) newInterJobPeer(id fabric.Peer) *peer {
	if missing := int(id) + 1 - len(e.peers); missing > 0 {
		e.peers = append(e.peers, make([]*peer, missing)...)
	}
	return &peer{id: id, share: interJobShare}
}

// Quiet reports whether nothing is under way with such a peer.
func (e *Engine) Quiet(id fabric.Peer) bool {
	return int(id) >= len(e.peers) || e.peers[id] == nil || !e.peers[id].blocked && e.peers[id].held == 0
}

// Forget lets a quiet peer's number stand for another process.
func (e *Engine) Forget(id fabric.Peer) {
	if int(id) < len(e.peers) {
		e.peers[id] = nil
	}
}

// Renew restores the credit for a peer that is met again. It may have forgotten this one, and what it owed.
func (e *Engine) Renew(id fabric.Peer) {
	if int(id) < len(e.peers) && e.peers[id] != nil {
		e.peers[id].credit = max(e.peers[id].credit, interJobShare)
	}
}

// Among returns a context for making a communicator of processes that may have none in common.
// It borrows the Creation channel of c, which has the same id in all of them, and is never released.
func (c *Context) Among(members Members, rank int32) *Context {
	view := &Context{ID: c.ID, Rank: rank, Local: members, Remote: members, users: 1}
	view.queues[Creation] = c.queuesOf(Creation)
	return view
}
