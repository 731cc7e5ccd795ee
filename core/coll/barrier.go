package coll

import (
	"dunlin/core/sched"
)

// Barrier ends once every rank has started it.
func Barrier(t sched.Team) {
	if t.Layout() != nil {
		barrierByHost(t)
	} else {
		disseminate(t, radixFor(t.Size))
	}
}

// InterBarrier ends once every rank of the remote group has started it.
func InterBarrier(s *sched.Schedule) {
	local := s.Local()
	Barrier(local)
	swapLeaders(s, buffer{}, buffer{})
	if local.Layout() != nil {
		h := byHost(local, leader)
		if h.leads() {
			newTree(h.across, h.rootHost, radixFor(h.Hosts())).bcast(buffer{})
		}
		local = h.within
	}
	newTree(local, leader, radixFor(local.Size)).bcast(buffer{})
}
