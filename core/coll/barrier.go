package coll

import (
	"dunlin/core/sched"
)

// Barrier ends once every rank has started it.
func Barrier(t sched.Team) { disseminate(t, radixFor(t.Size)) }

// InterBarrier ends once every rank of the remote group has started it.
func InterBarrier(s *sched.Schedule) {
	local := s.Local()
	Barrier(local)
	swapLeaders(s, buffer{}, buffer{})
	newTree(local, 0, radixFor(local.Size)).bcast(buffer{})
}
