package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// reducesByHost reports whether a host may combine its own operands first. Unless they are of
// consecutive ranks, that changes their order.
func reducesByHost(t sched.Team, o *op.Op) bool {
	l := t.Layout()
	return l != nil && (o.Commutative() || l.Blocked())
}

// hostSegment bounds the scratch of a reduction on two levels.
const hostSegment = 4 << 20

// A hostReduction is a reduction on each level, whose scratch all segments share.
type hostReduction struct {
	hosts
	inner, outer reduction
	lanes        int
	partial      buffer // this host's result, on a rank that has no room for it
}

func newHostReduction(t sched.Team, send buffer, o *op.Op, root int) hostReduction {
	h := byHost(t, root)
	lanes := int(min(int64(h.lanes(min(send.Size(), hostSegment))), send.Count))
	across := h.across
	if lanes > 1 {
		across = t.Across(h.within.Rank)
	}
	return hostReduction{hosts: h, inner: reduction{Team: h.within, op: o}, outer: reduction{Team: across, op: o}, lanes: lanes}
}

func (r *hostReduction) inSegments(send, recv buffer, reduce func(send, recv buffer)) {
	r.inner.inSegments(send, recv, hostSegment, func(send, recv buffer) {
		r.outer.taken = 0
		reduce(send, recv)
	})
}

// allreduce has only the ranks of one lane compute each item, so all get the same bits.
func (r *hostReduction) allreduce(send, recv buffer) {
	if r.lanes == 1 {
		r.inner.reduce(send, recv, r.leader)
		if r.leads() {
			r.outer.allreduce(recv, recv)
		}
		Bcast(r.within, recv, r.leader)
		return
	}
	work := r.onLanes(recv, r.lanes)
	r.inner.scatterReduced(work.over(send), work)
	own := work.of(r.within.Rank)
	r.outer.allreduce(own, own)
	doubling(r.within, work, noRank)
}

func (r *hostReduction) reduce(send, recv buffer) {
	atRootHost := r.across.Rank == r.rootHost
	if isRoot := atRootHost && r.leads(); !isRoot && (r.lanes > 1 || r.leads()) {
		if r.partial.Count == 0 {
			r.partial = r.within.Scratch(send)
		}
		recv = r.partial.Slice(0, send.Count)
	}
	if r.lanes == 1 {
		r.inner.reduce(send, recv, r.leader)
		if r.leads() {
			r.outer.reduce(recv, recv, r.rootHost)
		}
		return
	}
	work := r.onLanes(recv, r.lanes)
	r.inner.scatterReduced(work.over(send), work)
	own := work.of(r.within.Rank)
	r.outer.reduce(own, own, r.rootHost)
	if atRootHost {
		newTree(r.within, r.leader, radixFor(r.within.Size)).gather(work)
	}
}

// reduceScatterByHost has the leaders divide their hosts' results by host, and then deal them out.
func reduceScatterByHost(t sched.Team, operands pieces, recv buffer, o *op.Op) {
	h := byHost(t, 0)
	partial := operands.over(reduceToLeader(h.within, operands.whole, o))
	var shares pieces
	if h.leads() {
		count := func(rank int) int64 { return operands.of(rank).Count }
		ordered := partial.whole
		if !h.Blocked() {
			ordered = t.Scratch(partial.whole)
			var next int64
			inHostOrder(h.Layout, func(_, rank int) {
				move(t, ordered.Slice(next, count(rank)), partial.of(rank))
				next += count(rank)
			})
		}
		byHosts := h.sumByHost(count).over(ordered)
		shares = unevenPieces(h.within, func(place int) int64 { return count(h.Rank(h.across.Rank, place)) })
		shares.whole = t.Scratch(byHosts.of(h.across.Rank))
		r := reduction{Team: h.across, op: o}
		r.reduceScatter(byHosts, shares.whole)
	}
	scatterLinear(h.within, shares.of, recv, h.leader)
}
