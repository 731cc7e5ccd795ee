package coll

import (
	"dunlin/core/sched"
)

// barrierByHost has each leader hear from its host, then from the other leaders, and tell its host.
func barrierByHost(t sched.Team) {
	h := byHost(t, 0)
	local := newTree(h.within, h.leader, radixFor(h.within.Size))
	local.fanIn()
	if h.leads() {
		Barrier(h.across)
	}
	local.bcast(buffer{})
}

// bcastByHost brings each byte into each host once.
func bcastByHost(t sched.Team, b buffer, root int) {
	h := byHost(t, root)
	lanes := h.lanes(b.Size())
	if lanes == 1 {
		if h.leads() {
			Bcast(h.across, b, h.rootHost)
		}
		Bcast(h.within, b, h.leader)
		return
	}
	inPackedForm(t, b, root, func(packed buffer) {
		p, complete := h.onLanes(packed, lanes), noRank
		if h.across.Rank == h.rootHost {
			newTree(h.within, h.leader, radixFor(h.within.Size)).scatter(p)
			complete = h.leader
		}
		Bcast(t.Across(h.within.Rank), p.of(h.within.Rank), h.rootHost)
		doubling(h.within, p, complete)
	})
}
