package coll

import (
	"dunlin/core/sched"
)

// gathersByHost reports whether a gather or scatter goes through leaders. Each byte crosses once
// either way, so that saves only messages and connections, and costs copies.
func gathersByHost(t sched.Team, blockBytes int64) bool {
	return t.Layout() != nil && blockBytes > 0 && blockBytes <= 16<<10
}

// hostTree returns the way between the leaders and the root: direct, unless the hosts are many
// and have little data.
func (h *hosts) hostTree(blockBytes int64) (t tree, forwarding bool) {
	return newTree(h.across, h.rootHost, radixFor(h.Hosts())), h.Hosts() > 2*fewRanks && int64(h.Most)*blockBytes <= 4<<10
}

// relay returns the first of a block for every rank, in host order, for a leader other than the root.
// Unless it forwards, there is memory behind only its own host's.
func (h *hosts) relay(blockBytes int64, forwards bool) buffer {
	if forwards {
		return scratchBlocks(h.within, h.Start(h.Hosts()), blockBytes)
	}
	return run(scratchBlocks(h.within, h.within.Size, blockBytes), -h.Start(h.across.Rank), 1)
}

// ours returns the first block of this host's, among blocks in host order.
func (h *hosts) ours(block buffer) buffer { return run(block, h.Start(h.across.Rank), 1) }

func gatherByHost(t sched.Team, send, recvBlock buffer, root int) {
	h := byHost(t, root)
	if !h.leads() {
		Gather(h.within, send, buffer{}, h.leader)
		return
	}
	way, forwarding := h.hostTree(send.Size())
	var block buffer
	if t.Rank == root {
		block = h.hostOrdered(recvBlock)
	} else {
		block = h.relay(send.Size(), forwarding && way.subtree() > 1)
	}
	Gather(h.within, send, h.ours(block), h.leader)
	if p := h.hostPieces(block); forwarding {
		way.gather(p)
	} else {
		gatherLinear(h.across, p.of(h.across.Rank), p.of, h.rootHost)
	}
	if t.Rank == root {
		h.toRankOrder(recvBlock, block)
	}
}

func scatterByHost(t sched.Team, sendBlock, recv buffer, blockBytes int64, root int) {
	h := byHost(t, root)
	if !h.leads() {
		Scatter(h.within, buffer{}, recv, h.leader)
		return
	}
	way, forwarding := h.hostTree(blockBytes)
	var block buffer
	if t.Rank == root {
		block = h.hostOrdered(sendBlock)
		h.toHostOrder(block, sendBlock)
		if recv == run(sendBlock, root, 1) { // in place, the program's buffer is only read
			recv = run(h.ours(block), h.leader, 1)
		}
	} else {
		block = h.relay(blockBytes, forwarding && way.subtree() > 1)
	}
	if p := h.hostPieces(block); forwarding {
		way.scatter(p)
	} else {
		scatterLinear(h.across, p.of, p.of(h.across.Rank), h.rootHost)
	}
	Scatter(h.within, h.ours(block), recv, h.leader)
}
