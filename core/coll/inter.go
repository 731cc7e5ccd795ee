package coll

import (
	"dunlin/core/sched"
)

// Most operations on an intercommunicator work inside each group, and cross between the groups
// in one message from or to a leader.
const leader = 0

// swapLeaders exchanges one message between the two leaders, even an empty one.
func swapLeaders(s *sched.Schedule, send, recv buffer) {
	if s.Local().Rank == leader {
		s.Remote().Send(send, leader)
		s.Remote().Receive(recv, leader)
		s.Fence()
	}
}

// leaderScratch returns scratch like b on the leader, and the zero Buffer elsewhere.
func leaderScratch(local sched.Team, b buffer) buffer {
	if local.Rank != leader {
		return buffer{}
	}
	return local.Scratch(b)
}

// leaderBlocks returns the first of a packed block for each rank on the leader, and the zero Buffer
// elsewhere.
func leaderBlocks(local sched.Team, bytes int64) buffer {
	if local.Rank != leader {
		return buffer{}
	}
	return scratchBlocks(local, local.Size, bytes)
}
