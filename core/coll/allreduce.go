package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// Allreduce combines every rank's buffer on every rank.
func Allreduce(t sched.Team, send, recv buffer, o *op.Op) {
	if reducesByHost(t, o) && send.Size() > 0 {
		r := newHostReduction(t, send, o, 0)
		r.inSegments(send, recv, r.allreduce)
		return
	}
	r := reduction{Team: t, op: o}
	r.allreduce(send, recv)
}

func (r *reduction) allreduce(send, recv buffer) {
	switch bytes := send.Size(); {
	case bytes == 0:
	case r.fitsFlat(bytes):
		r.flat(repeated(send), recv)
	case r.worthSplitting(send):
		r.inSegments(send, recv, r.splitSegment(send), r.allreduceSplit)
	default:
		r.butterfly(send, recv)
	}
}

// allreduceSplit reduces a piece on each rank, and gathers them on all.
func (r *reduction) allreduceSplit(send, recv buffer) {
	work := evenPieces(r.Team, recv, 0)
	r.scatterReduced(work.over(send), work)
	doubling(r.Team, work, noRank)
}

// InterAllreduce combines the buffers of the other group on every rank.
func InterAllreduce(s *sched.Schedule, send, recv buffer, o *op.Op) {
	swapLeaders(s, reduceToLeader(s.Local(), send, o), recv)
	Bcast(s.Local(), recv, leader)
}
