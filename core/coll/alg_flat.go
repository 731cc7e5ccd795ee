package coll

// fitsFlat reports whether a rank should take every operand of the given size itself, in one round.
func (r *reduction) fitsFlat(bytes int64) bool {
	return r.Size <= fewRanks && bytes*int64(r.Size-1) <= 8<<10
}

// flat sends every rank its operand, and folds those that come back.
func (r *reduction) flat(sends blocks, result buffer) {
	for distance := 1; distance < r.Size; distance++ {
		to := wrap(r.Rank+distance, r.Size)
		sendIfAny(r.Team, sends(to), to)
	}
	r.fold(sends(r.Rank), result)
}

// fold receives an operand from each of a few ranks, and combines them in rank order.
func (r *reduction) fold(own, result buffer) {
	if own.Count == 0 {
		r.Fence()
		return
	}
	var operands [fewRanks]buffer
	last := r.Size - 1
	for rank := range r.Size {
		switch {
		case rank == last && (rank == r.Rank || own != result):
			operands[rank] = result
		case rank == r.Rank:
			operands[rank] = own
		default:
			operands[rank] = r.Scratch(own)
		}
		if rank != r.Rank {
			r.Receive(operands[rank], rank)
		}
	}
	move(r.Team, operands[r.Rank], own)
	r.Fence()
	for rank := last - 1; rank >= 0; rank-- {
		r.Reduce(r.op, operands[rank], operands[last])
	}
	move(r.Team, result, operands[last])
}
