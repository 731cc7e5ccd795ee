package coll

import (
	"dunlin/core/sched"
)

// Allgather collects a block from every rank on every rank.
func Allgather(t sched.Team, send, recvBlock buffer) {
	switch {
	case t.Layout() != nil && recvBlock.Size() > 0:
		allgatherByHost(t, send, recvBlock)
	case t.Size <= fewRanks:
		exchange(t, repeated(send), consecutive(recvBlock))
	default:
		move(t, run(recvBlock, t.Rank, 1), send)
		doubling(t, evenPieces(t, run(recvBlock, 0, t.Size), 0), noRank)
	}
}

// Allgatherv is Allgather with blocks of any size and place.
func Allgatherv(t sched.Team, send buffer, recvs []buffer) {
	if t.Layout() != nil {
		allgathervByHost(t, send, recvs)
		return
	}
	if t.Size <= fewRanks {
		exchange(t, repeated(send), listed(recvs))
		return
	}
	move(t, recvs[t.Rank], send)
	packed := unevenPieces(t, func(rank int) int64 { return recvs[rank].Size() })
	total := packed.start(t.Size)
	if total > int64(t.Size)*(2<<10) { // a message for each block now costs less than packing
		doublingBlocks(t, recvs)
		return
	}
	packed = packed.over(t.ScratchBytes(total))
	move(t, packed.of(t.Rank), recvs[t.Rank])
	doubling(t, packed, noRank)
	for rank, recv := range recvs {
		if rank != t.Rank {
			move(t, recv, packed.of(rank))
		}
	}
}

// InterAllgather collects a block from every rank of the other group on every rank.
func InterAllgather(s *sched.Schedule, send, recvBlock buffer) {
	local, remote := s.Local(), s.Remote()
	if !worthForwarding(max(local.Size, remote.Size), max(send.Size(), recvBlock.Size())) {
		interExchange(s, repeated(send), consecutive(recvBlock))
		return
	}
	block, all := leaderBlocks(local, send.Size()), run(recvBlock, 0, remote.Size)
	Gather(local, send, block, leader)
	swapLeaders(s, run(block, 0, local.Size), all)
	Bcast(local, all, leader)
}

// InterAllgatherv is InterAllgather with blocks of any size and place.
func InterAllgatherv(s *sched.Schedule, send buffer, recvs []buffer) {
	interExchange(s, repeated(send), listed(recvs))
}
