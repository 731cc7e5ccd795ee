package coll

import (
	"dunlin/core/sched"
	"dunlin/core/std"
)

// A transfer is sendIfAny or receiveIfAny.
type transfer func(t sched.Team, b buffer, peer int)

// linear has a root send or receive a block for every rank but skip, a window at a time.
// It leaves the last window in flight, for the root's own copy to overlap.
func linear(t sched.Team, sendOrReceive transfer, each blocks, skip int) {
	for rank := range t.Size {
		if rank > 0 && rank%window == 0 {
			t.Fence()
		}
		if rank != skip {
			sendOrReceive(t, each(rank), rank)
		}
	}
}

func gatherLinear(t sched.Team, send buffer, recvs blocks, root int) {
	if t.Rank == root {
		linear(t, receiveIfAny, recvs, root)
		move(t, recvs(root), send)
	} else {
		sendIfAny(t, send, root)
	}
	t.Fence()
}

func scatterLinear(t sched.Team, sends blocks, recv buffer, root int) {
	if t.Rank == root {
		linear(t, sendIfAny, sends, root)
		move(t, recv, sends(root))
	} else {
		receiveIfAny(t, recv, root)
	}
	t.Fence()
}

// interLinear is a gather or scatter between a root and the other group.
func interLinear(remote sched.Team, atRoot transfer, each blocks, atOthers transfer, own buffer, root int) {
	if root == std.ROOT {
		linear(remote, atRoot, each, noRank)
	} else if root != std.PROC_NULL {
		atOthers(remote, own, root)
	}
	remote.Fence()
}
