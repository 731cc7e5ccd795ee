package coll

// pairwise sends every rank its piece, one rank a round, and reduces this rank's into result.
// The operands come from the ranks below this one, downwards, and then from the last rank
// downwards. Each of the two series can so be combined in rank order as it arrives.
func (r *reduction) pairwise(send pieces, result buffer) {
	lower := newPartial(send.of(r.Rank), result, r.op.Commutative())
	var higher buffer
	for distance := 1; distance < r.Size; distance++ {
		to, from := wrap(r.Rank+distance, r.Size), wrap(r.Rank-distance, r.Size)
		sendIfAny(r.Team, send.of(to), to)
		switch {
		case result.Count == 0:
			r.Fence()
		case from < r.Rank || lower.anyOrder:
			r.combineFrom(&lower, from)
		case from == r.Size-1:
			higher = r.temporary(result)
			r.Receive(higher, from)
			r.Fence()
		default:
			r.Receive(r.incoming(&lower), from)
			r.Fence()
			r.Reduce(r.op, lower.free, higher)
		}
	}
	if higher.Count > 0 {
		r.Reduce(r.op, lower.value, higher)
		lower.value = higher
	}
	move(r.Team, result, lower.value)
}
