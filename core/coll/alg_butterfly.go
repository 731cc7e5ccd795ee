package coll

import (
	"math/bits"
)

// butterfly is an allreduce by recursive doubling. Partners never swap the operands, even of a
// commutative operation: the maximum of -0 and +0, say, depends on their order.
func (r *reduction) butterfly(send, recv buffer) {
	// The first ranks pair up, so that a power of two take part: the odd one of each pair.
	active := 1 << (bits.Len(uint(r.Size)) - 1)
	pairs := r.Size - active
	paired := r.Rank < 2*pairs
	if paired && r.Rank%2 == 0 {
		r.Send(send, r.Rank+1)
		r.Fence()
		r.Receive(recv, r.Rank+1)
		r.Fence()
		return
	}
	result, number := newPartial(send, recv, false), r.Rank-pairs
	if paired {
		number = r.Rank / 2
		r.combineFrom(&result, r.Rank-1)
	}
	for bit := 1; bit < active; bit *= 2 {
		other := number ^ bit
		partner := other + min(other+1, pairs)
		r.Send(result.value, partner)
		r.combineFrom(&result, partner)
	}
	if paired {
		r.Send(result.value, r.Rank-1)
	}
	move(r.Team, recv, result.value)
	r.Fence()
}
