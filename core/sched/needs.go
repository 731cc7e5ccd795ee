package sched

import "dunlin/core/p2p"

// Needs states what a running schedule is waiting for.
func (s *Schedule) Needs(n *p2p.Needs) {
	if s.pending == 0 {
		n.Unknown()
	}
	for _, r := range s.requests[:s.started] {
		n.Transfer(&r.Request)
	}
}
