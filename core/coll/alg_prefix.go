package coll

// prefixDoubling is a scan in log2 rounds, each of which doubles the ranks that a result covers.
func (r *reduction) prefixDoubling(send, recv buffer, first int) {
	move(r.Team, recv, send)
	result := newPartial(recv, recv, false)
	for covered := 1; covered < r.Size-first; covered *= 2 {
		if to := r.Rank + covered; to < r.Size {
			r.Send(recv, to)
		}
		if from := r.Rank - covered; from >= first {
			r.combineFrom(&result, from)
		}
	}
}

// prefixChain is a scan that passes one message from rank to rank. It leaves its send in flight,
// so that the segments of a long buffer follow each other down the chain.
func (r *reduction) prefixChain(send, recv buffer, first int) {
	move(r.Team, recv, send)
	if r.Rank > first {
		result := newPartial(recv, recv, false)
		r.combineFrom(&result, r.Rank-1)
	} else {
		r.Fence()
	}
	if r.Rank+1 < r.Size {
		r.Send(recv, r.Rank+1)
	}
}
