package p2p

import (
	"math"

	"dunlin/fabric/ring"
)

// Counts returns the state of the traffic with a peer.
func (e *Engine) Counts(id int32) PeerState { return e.peer(id).state() }

// SpendContextSlots puts the engine where it is after 2^29 communicators have come and gone.
func (e *Engine) SpendContextSlots() {
	for len(e.contexts.objects) < MaxContexts {
		e.contexts.objects, e.contexts.generations = append(e.contexts.objects, nil), append(e.contexts.generations, generations)
		e.contexts.spent = append(e.contexts.spent, uint32(len(e.contexts.objects)))
	}
}

// Busy returns the number of things that need polling.
func (e *Engine) Busy() int { return e.busy }

// SetFrameCounts sets the counts of frames to and from a peer.
func (e *Engine) SetFrameCounts(id int32, sent, handled uint32) {
	e.peer(id).sent, e.peer(id).handled = sent, handled
}

// StreamToAll has the engine use streaming stores on every ring.
func (e *Engine) StreamToAll() {
	for id := range int32(len(e.peers)) {
		out := &e.peer(id).link.Out
		out.Distance, out.TimeAt = ring.FarFrom, math.MaxUint64
	}
}

// Asleep returns how many waits are asleep.
func (e *Engine) Asleep() int { return e.asleep }
