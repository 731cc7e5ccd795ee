package coll

import (
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/sched"
)

// A team with a layout works on two levels: within each host, and across the hosts among one rank
// from each. Either level is a team without a layout, so it chooses among the plain algorithms.
//
// A rank's place is its number within its host. Small data crosses between one leader on each host. Large data
// is cut into lanes: the ranks at place 0 carry the first, those at place 1 the second, and so on. The same bytes
// cross, but several cores and connections share the work. The algorithms are in the hosts_ files.

// hosts is a rank's view of the two levels.
type hosts struct {
	*group.Layout
	within sched.Team
	across sched.Team // the leaders; its Rank is this host, even if this rank does not lead

	leader   int // this host's, in within
	rootHost int
}

// byHost makes the root a leader, and with it the ranks at its place.
func byHost(t sched.Team, root int) hosts {
	h := hosts{Layout: t.Layout(), within: t.Within()}
	host, place := h.Locate(root)
	h.across, h.leader, h.rootHost = t.Across(place), place%h.within.Size, host
	return h
}

func (h *hosts) leads() bool { return h.within.Rank == h.leader }

// lanes returns how many lanes the given bytes are worth. Every host must have a rank for each.
func (h *hosts) lanes(bytes int64) int {
	const leastOnALane = 64 << 10
	return int(max(1, min(int64(h.Fewest), bytes/leastOnALane)))
}

// onLanes divides a buffer among this host's first ranks, and leaves the others' pieces empty.
func (h *hosts) onLanes(whole buffer, lanes int) pieces {
	return pieces{whole: whole, ranks: h.within.Size, holders: lanes}
}

// hostPieces divides a block for every rank, in host order, among the hosts.
func (h *hosts) hostPieces(block buffer) pieces {
	p := unevenPieces(h.across, func(host int) int64 { return int64(h.Size(host)) * block.Count })
	return p.over(run(block, 0, h.Start(h.Hosts())))
}

// sumByHost gives each host the items of its ranks. The caller supplies the buffer, with over.
func (h *hosts) sumByHost(count func(rank int) int64) pieces {
	return unevenPieces(h.across, func(host int) (sum int64) {
		for place := range h.Size(host) {
			sum += count(h.Rank(host, place))
		}
		return sum
	})
}

// inHostOrder yields every rank with its position in host order.
func inHostOrder(l *group.Layout, yield func(position, rank int)) {
	for host := range l.Hosts() {
		for place := range l.Size(host) {
			yield(l.Start(host)+place, l.Rank(host, place))
		}
	}
}

// hostOrdered returns the first of a block for every rank in host order: the program's own blocks,
// if they are in that order, or else scratch.
func (h *hosts) hostOrdered(block buffer) buffer {
	if h.Blocked() {
		return block
	}
	return scratchBlocks(h.within, h.Start(h.Hosts()), block.Size())
}

// reorder copies every block between rank order and host order, unless both are the same memory.
// It is a single step, where one for each block would take more memory than small blocks do.
func (h *hosts) reorder(dst, src buffer, toHostOrder bool) {
	if dst == src {
		return
	}
	layout := h.Layout
	h.within.Rearrange(dst, src, func(dst, src buffer) {
		inHostOrder(layout, func(to, from int) {
			if !toHostOrder {
				to, from = from, to
			}
			datatype.Copy(run(dst, to, 1), run(src, from, 1))
		})
	})
}

func (h *hosts) toHostOrder(dst, src buffer) { h.reorder(dst, src, true) }
func (h *hosts) toRankOrder(dst, src buffer) { h.reorder(dst, src, false) }
