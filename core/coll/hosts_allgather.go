package coll

import (
	"dunlin/core/sched"
)

// All of these bring each byte into each host once.

// worthAMessageEach reports whether blocks of the given total are too large to pack and funnel
// through leaders.
func worthAMessageEach(t sched.Team, total int64) bool { return total > int64(t.Size)*(8<<10) }

func allgatherByHost(t sched.Team, send, recvBlock buffer) {
	if worthAMessageEach(t, int64(t.Size)*recvBlock.Size()) {
		allgatherOnLanes(t, send, consecutive(recvBlock))
		return
	}
	h := byHost(t, 0)
	block := h.hostOrdered(recvBlock)
	Gather(h.within, send, h.ours(block), h.leader)
	if h.leads() {
		allgatherPieces(h.across, h.hostPieces(block))
	}
	Bcast(h.within, run(block, 0, t.Size), h.leader)
	h.toRankOrder(recvBlock, block)
}

func allgathervByHost(t sched.Team, send buffer, recvs []buffer) {
	h := byHost(t, 0)
	bytes := func(rank int) int64 { return recvs[rank].Size() }
	packed := h.sumByHost(bytes)
	total := packed.start(h.Hosts())
	if worthAMessageEach(t, total) {
		allgatherOnLanes(t, send, listed(recvs))
		return
	}
	packed.whole = t.ScratchBytes(total)
	ours := unevenPieces(h.within, func(place int) int64 { return bytes(h.Rank(h.across.Rank, place)) })
	gatherLinear(h.within, send, ours.over(packed.of(h.across.Rank)).of, h.leader)
	if h.leads() {
		allgatherPieces(h.across, packed)
	}
	Bcast(h.within, packed.whole, h.leader)
	var next int64
	inHostOrder(h.Layout, func(_, rank int) {
		move(t, recvs[rank], packed.whole.Slice(next, bytes(rank)))
		next += bytes(rank)
	})
}

// allgatherPieces gives every rank all pieces, starting from its own.
func allgatherPieces(t sched.Team, p pieces) {
	if t.Size <= fewRanks {
		exchange(t, repeated(p.of(t.Rank)), p.of)
	} else {
		doubling(t, p, noRank)
	}
}

// allgatherOnLanes moves every block as a message of its own, straight into its place. The block
// from place p goes on lane p modulo the number of lanes.
func allgatherOnLanes(t sched.Team, send buffer, recvs blocks) {
	h := byHost(t, 0)
	own, lanes := h.within.Rank, h.Fewest
	laneFrom := func(host, lane int, team sched.Team, sendOrReceive transfer, peer int) {
		for place := lane; lane < lanes && place < h.Size(host); place += lanes {
			sendOrReceive(team, recvs(h.Rank(host, place)), peer)
		}
	}
	move(t, recvs(t.Rank), send)
	if own >= lanes {
		sendIfAny(h.within, send, own%lanes)
		t.Fence()
	} else {
		for place := own + lanes; place < h.within.Size; place += lanes {
			receiveIfAny(h.within, recvs(h.Rank(h.across.Rank, place)), place)
		}
		t.Fence()
		across := t.Across(own)
		doublingEach(across, func(host int, sendOrReceive transfer, peer int) { laneFrom(host, own, across, sendOrReceive, peer) })
	}
	doublingEach(h.within, func(lane int, sendOrReceive transfer, peer int) {
		for host := range h.Hosts() {
			laneFrom(host, lane, h.within, sendOrReceive, peer)
		}
	})
}
