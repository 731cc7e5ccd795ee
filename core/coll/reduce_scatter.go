package coll

import (
	"slices"

	"dunlin/core/op"
	"dunlin/core/sched"
)

// ReduceScatter combines every rank's buffer, and gives each rank its count of the result's items.
// In place, send and recv start at the same address.
func ReduceScatter(t sched.Team, send, recv buffer, counts []int64, o *op.Op) {
	bytes := send.Size()
	if bytes == 0 {
		return
	}
	r := reduction{Team: t, op: o}
	operands := unevenPieces(t, func(rank int) int64 { return counts[rank] }).over(send)
	result := recv
	if recv.Addr == send.Addr && recv != operands.of(t.Rank) {
		result = t.Scratch(recv) // recv holds other ranks' operands until they have been sent
	}
	switch {
	case r.fitsFlat(slices.Max(counts) * send.Type.Size()):
		r.flat(operands.of, result)
	case t.Size <= fewRanks || bytes > int64(t.Size)*(4<<10):
		r.pairwise(operands, result)
	case o.Commutative():
		work := operands.over(t.Scratch(send))
		r.halving(operands, work)
		result = work.of(t.Rank)
	default:
		all := operands.over(t.Scratch(send))
		r.butterfly(send, all.whole)
		result = all.of(t.Rank)
	}
	move(t, recv, result)
}

// InterReduceScatter combines the buffers of the other group, and divides the result among this
// group's ranks by counts.
func InterReduceScatter(s *sched.Schedule, send, recv buffer, counts []int64, o *op.Op) {
	local := s.Local()
	theirs := leaderScratch(local, send)
	swapLeaders(s, reduceToLeader(local, send, o), theirs)
	shares := unevenPieces(local, func(rank int) int64 { return counts[rank] }).over(theirs)
	scatterLinear(local, shares.of, recv, leader)
}
