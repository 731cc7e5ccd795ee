package coll

import (
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Neighbors sends a buffer to each destination and receives one from each source.
//
// A Cartesian topology lists the neighbour below and then the one above for each dimension.
// In a periodic dimension of one or two ranks they are the same rank, and what it sends downwards
// must still arrive from above. Messages match in order, so that receive goes first.
func Neighbors(t sched.Team, sources, dests []int, sends, recvs []buffer, cartesian bool) {
	for i, dest := range dests {
		if dest != std.PROC_NULL {
			t.Send(sends[i], dest)
		}
	}
	for i := range sources {
		if cartesian {
			i ^= 1
		}
		if sources[i] != std.PROC_NULL {
			t.Receive(recvs[i], sources[i])
		}
	}
	t.Fence()
}
