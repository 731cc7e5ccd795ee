package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// A reduction is one rank's share in combining a buffer from every rank.
type reduction struct {
	sched.Team
	op *op.Op

	// Scratch is reused from one segment to the next, and the first segment is the longest.
	temporaries [3]buffer
	taken       int
}

// temporary returns scratch like b, which lasts until the end of the segment.
func (r *reduction) temporary(b buffer) buffer {
	temporary := &r.temporaries[r.taken]
	if r.taken++; temporary.Count < b.Count {
		*temporary = r.Scratch(b)
	}
	return temporary.Slice(0, b.Count)
}

// inSegments applies a reduction to one segment of the buffers at a time, so that data is combined
// while it is still in the cache, and scratch does not grow with the message.
func (r *reduction) inSegments(send, recv buffer, bytes int64, reduce func(send, recv buffer)) {
	const mostSegments = 1 << 14 // since their steps take memory too
	items := max(1, bytes/send.Type.Size(), send.Count/mostSegments)
	for first := int64(0); first < send.Count; first += items {
		count := min(items, send.Count-first)
		r.taken = 0
		reduce(send.Slice(first, count), recv.Slice(first, count))
	}
}

// splitSegment is the size of a segment that is divided among the ranks.
func (r *reduction) splitSegment(b buffer) int64 {
	if r.Networked() { // a round costs more than a cache miss
		return 8 << 20
	}
	bytes := min(int64(r.Size)*(128<<10), 8<<20)
	if sched.CanCombine(r.op, b.Type) { // operands need not wait in the cache
		return max(bytes, 1<<20)
	}
	return bytes
}

// worthSplitting reports whether it pays to reduce a piece of the data on each rank. In rank order
// that takes a round for every rank.
func (r *reduction) worthSplitting(b buffer) bool {
	smallest := int64(4 << 10)
	if r.Networked() { // about what a network moves in the time of one more round
		smallest = 32 << 10
	}
	if r.op.Commutative() {
		return b.Size() > smallest && b.Count > 1
	}
	return b.Size() > smallest*int64(r.Size) && b.Count >= int64(r.Size)
}

// scatterReduced leaves this rank's piece of the result in its piece of work, and may overwrite the
// other pieces. The two buffers may be the same.
func (r *reduction) scatterReduced(send, work pieces) {
	if r.op.Commutative() {
		r.halving(send, work)
	} else {
		r.pairwise(send, work.of(r.Rank))
	}
}

// A partial is the result so far for a range of ranks. An operation overwrites its right operand,
// so the value moves from buffer to buffer instead of being copied.
type partial struct {
	value    buffer
	writable bool
	free     buffer // for the next operand, if there is one yet
	anyOrder bool   // the operands may be swapped
}

// newPartial starts from this rank's operand. It may write to home, which may be the zero Buffer.
func newPartial(own, home buffer, anyOrder bool) partial {
	if own == home {
		return partial{value: own, writable: true, anyOrder: anyOrder}
	}
	return partial{value: own, free: home, anyOrder: anyOrder}
}

// incoming returns where p's next operand is to arrive.
func (r *reduction) incoming(p *partial) buffer {
	if p.free.Count == 0 {
		p.free = r.temporary(p.value)
	}
	return p.free
}

// combineFrom receives the result for the range of ranks next to p's, on the side where from is, and
// combines the two. It waits for every send in flight.
func (r *reduction) combineFrom(p *partial, from int) {
	operand := r.incoming(p)
	r.Receive(operand, from)
	onLeft := from < r.Rank
	if p.anyOrder {
		onLeft = p.writable
	}
	if onLeft && !p.writable {
		own := p.value
		p.value, p.writable = r.temporary(own), true
		r.Copy(p.value, own)
	}
	r.Fence()
	if onLeft {
		r.Reduce(r.op, operand, p.value)
		return
	}
	r.Reduce(r.op, p.value, operand)
	p.free = buffer{}
	if p.writable {
		p.free = p.value
	}
	p.value, p.writable = operand, true
}
