package coll

import (
	"math/bits"

	"dunlin/core/sched"
)

// In these algorithms a rank holds the pieces of the ranks that follow it round the ring.
// Each round halves their number, rounding up, or undoes that. So for any number of ranks there
// are log2 rounds, and a rank sends no more than the other ranks' pieces once.

func circulantRounds(size int) int { return bits.Len(uint(size - 1)) }

// circulantRound returns how many pieces a rank keeps in a round of halving, which is also the
// distance to its peers, and how many it passes on.
func circulantRound(size, round int) (kept, passed int) {
	before := (size-1)>>round + 1
	return before - before/2, before / 2
}

// halving is a reduce-scatter: scatterReduced for commutative operations.
func (r *reduction) halving(send, work pieces) {
	if r.Size == 1 {
		move(r.Team, work.whole, send.whole)
	}
	var incoming pieces
	for round := range circulantRounds(r.Size) {
		kept, passed := circulantRound(r.Size, round)
		sendSpan(r.Team, send.span(r.Rank+kept, passed), wrap(r.Rank+kept, r.Size))
		if kept > passed {
			odd := r.Rank + passed // nothing arrives for this piece yet
			move(r.Team, work.of(odd), send.of(odd))
		}
		from, own, result := wrap(r.Rank-kept, r.Size), send.span(r.Rank, passed), work.span(r.Rank, passed)
		switch {
		case !r.Networked() && sched.CanCombine(r.op, work.whole.Type): // a network is faster straight into a buffer
			for i := range result {
				if result[i].Count > 0 {
					r.ReceiveCombined(r.op, own[i], result[i], from)
				}
			}
			r.Fence()
		case send.whole == work.whole:
			if incoming.ranks == 0 {
				incoming = work.over(r.temporary(work.whole))
			}
			receiveSpan(r.Team, incoming.span(r.Rank, passed), from)
			r.reduceSpan(incoming.span(r.Rank, passed), result)
		default:
			receiveSpan(r.Team, result, from)
			r.reduceSpan(own, result)
		}
		send = work
	}
}

// reduceSpan waits for the operands, and combines them.
func (r *reduction) reduceSpan(in, inout [2]buffer) {
	r.Fence()
	for i := range inout {
		if inout[i].Count > 0 {
			r.Reduce(r.op, in[i], inout[i])
		}
	}
}

// doubling is an allgather: it gives every rank all pieces, starting from its own. If a rank is complete
// already, its buffer is only read.
func doubling(t sched.Team, p pieces, complete int) {
	for round := circulantRounds(t.Size) - 1; round >= 0; round-- {
		held, passed := circulantRound(t.Size, round)
		if to := wrap(t.Rank-held, t.Size); to != complete {
			sendSpan(t, p.span(t.Rank, passed), to)
		}
		if from := wrap(t.Rank+held, t.Size); t.Rank != complete {
			receiveSpan(t, p.span(from, passed), from)
		}
		t.Fence()
	}
}

// doublingBlocks is doubling with a message for each block, for blocks that lie anywhere.
func doublingBlocks(t sched.Team, all []buffer) {
	doublingEach(t, func(owner int, sendOrReceive transfer, peer int) { sendOrReceive(t, all[owner], peer) })
}

// doublingEach is doubling for any data. carry sends or receives all that one rank started with.
func doublingEach(t sched.Team, carry func(owner int, sendOrReceive transfer, peer int)) {
	for round := circulantRounds(t.Size) - 1; round >= 0; round-- {
		held, passed := circulantRound(t.Size, round)
		to, from := wrap(t.Rank-held, t.Size), wrap(t.Rank+held, t.Size)
		for i := range passed {
			if i > 0 && i%window == 0 {
				t.Fence()
			}
			carry(wrap(t.Rank+i, t.Size), sendIfAny, to)
			carry(wrap(from+i, t.Size), receiveIfAny, from)
		}
		t.Fence()
	}
}
