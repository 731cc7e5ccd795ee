package coll

import (
	"dunlin/core/sched"
)

// pieces divides a buffer among the ranks. The pieces lie in rank order from origin's on, so those
// of consecutive ranks, counted round the ring, make at most two messages.
type pieces struct {
	whole         buffer
	ranks, origin int
	starts        []int64 // of each piece and of the end, in items; nil to divide evenly
	holders       int     // in an even division, the first ranks that get anything
}

func evenPieces(t sched.Team, whole buffer, origin int) pieces {
	return pieces{whole: whole, ranks: t.Size, origin: origin, holders: t.Size}
}

// unevenPieces gives each rank count(rank) items. The caller supplies the buffer, with over.
func unevenPieces(t sched.Team, count func(rank int) int64) pieces {
	starts := t.Table(t.Size + 1)
	starts[0] = 0
	for rank := range t.Size {
		starts[rank+1] = starts[rank] + count(rank)
	}
	return pieces{ranks: t.Size, starts: starts}
}

// over returns the same division of another buffer.
func (p pieces) over(whole buffer) pieces {
	p.whole = whole
	return p
}

func (p pieces) start(index int) int64 {
	if p.starts != nil {
		return p.starts[index]
	}
	i, n := int64(min(index, p.holders)), int64(p.holders)
	return i*(p.whole.Count/n) + min(i, p.whole.Count%n)
}

// span returns the pieces of n ranks from the given one on. The second buffer holds those that
// wrap round to the start.
func (p pieces) span(rank, n int) [2]buffer {
	first := wrap(wrap(rank, p.ranks)-p.origin, p.ranks)
	start := p.start(first)
	if wrapped := first + n - p.ranks; wrapped > 0 {
		return [2]buffer{p.whole.Slice(start, p.start(p.ranks)-start), p.whole.Slice(0, p.start(wrapped))}
	}
	return [2]buffer{p.whole.Slice(start, p.start(first+n)-start)}
}

func (p pieces) of(rank int) buffer { return p.span(rank, 1)[0] }

// longest returns the most items in a piece.
func (p pieces) longest() (count int64) {
	for index := range p.ranks {
		count = max(count, p.start(index+1)-p.start(index))
	}
	return count
}

func sendSpan(t sched.Team, span [2]buffer, to int) {
	sendIfAny(t, span[0], to)
	sendIfAny(t, span[1], to)
}

func receiveSpan(t sched.Team, span [2]buffer, from int) {
	receiveIfAny(t, span[0], from)
	receiveIfAny(t, span[1], from)
}
