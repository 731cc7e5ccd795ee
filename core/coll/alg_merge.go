package coll

// merge reduces up a binomial tree that keeps rank order for any root. Aligned ranges of ranks
// merge in pairs, and each range's result is with the root if it is there, or else its first rank.
func (r *reduction) merge(send, recv buffer, root int) {
	holder := func(member, width int) int {
		if first := member &^ (width - 1); first != root&^(width-1) {
			return first
		}
		return root
	}
	result := newPartial(send, recv, r.op.Commutative())
	for width := 1; width < r.Size; width *= 2 {
		if to := holder(r.Rank, 2*width); to != r.Rank {
			r.Send(result.value, to)
			r.Fence()
			return
		}
		if from := holder(r.Rank^width, width); from < r.Size {
			r.combineFrom(&result, from)
		}
	}
	move(r.Team, recv, result.value)
}
