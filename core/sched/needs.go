package sched

import (
	"slices"

	"dunlin/core/p2p"
)

// Needs states what a running schedule is waiting for.
func (s *Schedule) Needs(n *p2p.Needs) {
	if s.probing && s.context.Local.Group == s.context.Remote.Group {
		n.Progress(s.context, s.firstReceive().Rank, "a broadcast's data from %s on %s")
	} else if s.pending == 0 {
		n.Unknown()
	}
	for _, r := range s.requests[:s.started] {
		n.Transfer(&r.Request)
	}
}

// ReceivesFrom implements check.Plan.
func (s *Schedule) ReceivesFrom(rank int32) bool {
	return slices.ContainsFunc(s.steps, func(st step) bool { return st.receives() && st.rank == rank })
}
