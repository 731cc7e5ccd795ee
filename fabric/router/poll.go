package router

import "dunlin/fabric"

const (
	// networkEvery is the most Polls that near traffic, which costs no system call, keeps from the networks.
	networkEvery = 4
	// unusedEvery is how seldom a rank that is awake polls a network that it has had no use for, other than
	// its best. It is prime, so that each network in turn comes first then.
	unusedEvery = 31
)

// An abortFilter holds back an abort, since the fabric that reports it may be the only idle one.
type abortFilter struct {
	fabric.Handler
	aborted bool
	status  int
}

func (a *abortFilter) Aborted(status int) { a.aborted, a.status = true, status }

// Poll implements fabric.Fabric. It stops at the first fabric that has anything, since the handler
// may have had enough.
func (r *Router) Poll(h fabric.Handler) int {
	r.filter = abortFilter{Handler: h}
	if frames := r.pollInTurn(&r.filter); frames > 0 || !r.filter.aborted {
		return frames
	}
	// What was sent before the abort may have come since a fabric's turn, and unused networks may have had none.
	if near := r.config.Near; near != nil {
		if frames := near.Poll(&r.filter); frames > 0 {
			return frames
		}
	}
	for _, n := range r.networks {
		if frames := n.Poll(&r.filter); frames > 0 {
			return frames
		}
	}
	h.Aborted(r.filter.status)
	return 0
}

func (r *Router) pollInTurn(h fabric.Handler) int {
	near := r.config.Near
	if r.polls++; near != nil && r.polls%networkEvery != 0 {
		if frames := near.Poll(h); frames > 0 {
			return frames
		}
		return r.pollNetworks(h)
	}
	if frames := r.pollNetworks(h); frames > 0 || near == nil {
		return frames
	}
	return near.Poll(h)
}

func (r *Router) pollNetworks(h fabric.Handler) int {
	networks := r.networks
	if len(networks) == 1 {
		return networks[0].Poll(h)
	}
	r.turns++
	for i := range uint(len(networks)) {
		if n := networks[(r.turns+i)%uint(len(networks))]; !n.unused || r.turns%unusedEvery == 0 || r.Wakeup().Armed() {
			if frames := n.Poll(h); frames > 0 {
				return frames
			}
		}
	}
	return 0
}
