package coll

import (
	"dunlin/core/sched"
	"dunlin/core/std"
)

// worthForwarding reports whether blocks are so small and many that it pays to collect them into
// fewer messages on their way.
func worthForwarding(ranks int, blockBytes int64) bool {
	return ranks > 2*fewRanks && blockBytes > 0 && blockBytes <= 1<<10
}

// Gather collects a block from every rank at the root.
func Gather(t sched.Team, send, recvBlock buffer, root int) {
	switch bytes := send.Size(); {
	case gathersByHost(t, bytes):
		gatherByHost(t, send, recvBlock, root)
	case worthForwarding(t.Size, bytes):
		newTree(t, root, radixFor(t.Size)).gatherBlocks(send, recvBlock)
	default:
		gatherLinear(t, send, consecutive(recvBlock), root)
	}
}

// Gatherv is Gather with blocks of any size and place. Only the root knows them, so none is forwarded.
func Gatherv(t sched.Team, send buffer, recvs []buffer, root int) {
	gatherLinear(t, send, listed(recvs), root)
}

// InterGather collects a block from every rank of the other group at the root.
func InterGather(s *sched.Schedule, send, recvBlock buffer, root int) {
	switch local, remote := s.Local(), s.Remote(); {
	case root == std.ROOT && worthForwarding(remote.Size, recvBlock.Size()):
		remote.Receive(run(recvBlock, 0, remote.Size), leader)
		s.Fence()
	case root >= 0 && worthForwarding(local.Size, send.Size()):
		block := leaderBlocks(local, send.Size())
		Gather(local, send, block, leader)
		sendIfAny(remote, run(block, 0, local.Size), root)
		s.Fence()
	default:
		interLinear(remote, receiveIfAny, consecutive(recvBlock), sendIfAny, send, root)
	}
}

// InterGatherv is InterGather with blocks of any size and place.
func InterGatherv(s *sched.Schedule, send buffer, recvs []buffer, root int) {
	interLinear(s.Remote(), receiveIfAny, listed(recvs), sendIfAny, send, root)
}
