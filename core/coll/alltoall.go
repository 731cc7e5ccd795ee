package coll

import (
	"dunlin/core/sched"
)

// bruckLimit is the largest block that is worth forwarding in an alltoall.
const bruckLimit = 256

// Alltoall sends a different block from every rank to every rank.
func Alltoall(t sched.Team, sendBlock, recvBlock buffer) {
	switch bytes := recvBlock.Size(); {
	case transposesByHost(t, bytes):
		alltoallByHost(t, sendBlock, recvBlock)
	case t.Size > 2*fewRanks && bytes > 0 && bytes <= bruckLimit:
		bruck(t, sendBlock, recvBlock)
	default:
		exchange(t, consecutive(sendBlock), consecutive(recvBlock))
	}
}

// Alltoallv is Alltoall with blocks of any size, type and place.
func Alltoallv(t sched.Team, sends, recvs []buffer) { exchange(t, listed(sends), listed(recvs)) }

// InterAlltoall sends a different block from every rank to every rank of the other group.
func InterAlltoall(s *sched.Schedule, sendBlock, recvBlock buffer) {
	interExchange(s, consecutive(sendBlock), consecutive(recvBlock))
}

// InterAlltoallv is InterAlltoall with blocks of any size, type and place.
func InterAlltoallv(s *sched.Schedule, sends, recvs []buffer) {
	interExchange(s, listed(sends), listed(recvs))
}
