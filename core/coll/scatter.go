package coll

import (
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Scatter gives every rank its block from the root.
func Scatter(t sched.Team, sendBlock, recv buffer, root int) {
	bytes := recv.Size()
	if t.Rank == root {
		bytes = sendBlock.Size()
	}
	switch {
	case gathersByHost(t, bytes):
		scatterByHost(t, sendBlock, recv, bytes, root)
	case worthForwarding(t.Size, bytes):
		newTree(t, root, radixFor(t.Size)).scatterBlocks(sendBlock, recv)
	default:
		scatterLinear(t, consecutive(sendBlock), recv, root)
	}
}

// Scatterv is Scatter with blocks of any size and place.
func Scatterv(t sched.Team, sends []buffer, recv buffer, root int) {
	scatterLinear(t, listed(sends), recv, root)
}

// InterScatter gives every rank of the other group its block from the root.
func InterScatter(s *sched.Schedule, sendBlock, recv buffer, root int) {
	switch local, remote := s.Local(), s.Remote(); {
	case root == std.ROOT && worthForwarding(remote.Size, sendBlock.Size()):
		remote.Send(run(sendBlock, 0, remote.Size), leader)
		s.Fence()
	case root >= 0 && worthForwarding(local.Size, recv.Size()):
		block := leaderBlocks(local, recv.Size())
		receiveIfAny(remote, run(block, 0, local.Size), root)
		s.Fence()
		Scatter(local, block, recv, leader)
	default:
		interLinear(remote, sendIfAny, consecutive(sendBlock), receiveIfAny, recv, root)
	}
}

// InterScatterv is InterScatter with blocks of any size and place.
func InterScatterv(s *sched.Schedule, sends []buffer, recv buffer, root int) {
	interLinear(s.Remote(), sendIfAny, listed(sends), receiveIfAny, recv, root)
}
