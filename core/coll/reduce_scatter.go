package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// ReduceScatter combines every rank's buffer, and gives each rank its count of the result's items.
// In place, send and recv start at the same address.
func ReduceScatter(t sched.Team, send, recv buffer, counts []int64, o *op.Op) {
	if send.Size() == 0 {
		return
	}
	operands := unevenPieces(t, func(rank int) int64 { return counts[rank] }).over(send)
	if reducesByHost(t, o) {
		reduceScatterByHost(t, operands, recv, o)
		return
	}
	r := reduction{Team: t, op: o}
	r.reduceScatter(operands, recv)
}

func (r *reduction) reduceScatter(operands pieces, recv buffer) {
	t, send, result := r.Team, operands.whole, recv
	// Among many hosts, a round and a connection for each cost more than scratch for all the data.
	inFewRounds := send.Size() <= int64(t.Size)*(4<<10) || t.Networked() && r.op.Commutative()
	if recv.Addr == send.Addr && recv != operands.of(t.Rank) {
		result = t.Scratch(recv) // recv holds other ranks' operands until they have been sent
	}
	switch {
	case r.fitsFlat(operands.longest() * send.Type.Size()):
		r.flat(operands.of, result)
	case t.Size <= fewRanks || !inFewRounds:
		r.pairwise(operands, result)
	case r.op.Commutative():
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
