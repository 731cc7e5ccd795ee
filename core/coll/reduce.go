package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Reduce combines every rank's buffer at the root.
func Reduce(t sched.Team, send, recv buffer, o *op.Op, root int) {
	if reducesByHost(t, o) && send.Size() > 0 {
		r := newHostReduction(t, send, o, root)
		r.inSegments(send, recv, r.reduce)
		return
	}
	r := reduction{Team: t, op: o}
	r.reduce(send, recv, root)
}

func (r *reduction) reduce(send, recv buffer, root int) {
	switch bytes := send.Size(); {
	case bytes == 0:
	case r.fitsFlat(bytes) && r.Rank == root:
		r.fold(send, recv)
	case r.fitsFlat(bytes):
		r.Send(send, root)
		r.Fence()
	case r.Size > 2 && bytes > 32<<10 && r.worthSplitting(send):
		r.inSegments(send, recv, r.splitSegment(send), func(send, recv buffer) { r.reduceSplit(send, recv, root) })
	default:
		r.inSegments(send, recv, 256<<10, func(send, recv buffer) { r.merge(send, recv, root) })
	}
}

// reduceSplit reduces a piece on each rank, and gathers them.
func (r *reduction) reduceSplit(send, recv buffer, root int) {
	if r.Rank != root {
		recv = r.temporary(send)
	}
	work := evenPieces(r.Team, recv, root)
	r.scatterReduced(work.over(send), work)
	newTree(r.Team, root, radixFor(r.Size)).gather(work)
}

// InterReduce combines the buffers of the other group at the root.
func InterReduce(s *sched.Schedule, send, recv buffer, o *op.Op, root int) {
	if root == std.ROOT {
		receiveIfAny(s.Remote(), recv, leader)
	} else if root != std.PROC_NULL {
		sendIfAny(s.Remote(), reduceToLeader(s.Local(), send, o), root)
	}
	s.Fence()
}

// reduceToLeader returns the group's result on the leader, and the zero Buffer elsewhere.
func reduceToLeader(local sched.Team, send buffer, o *op.Op) buffer {
	if local.Size == 1 {
		return send
	}
	result := leaderScratch(local, send)
	Reduce(local, send, result, o, leader)
	return result
}
