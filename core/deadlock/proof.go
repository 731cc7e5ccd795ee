package deadlock

import (
	"maps"
	"slices"
)

// Statements were made at different times, which does no harm. Suppose that the counts of every pair
// in a set agree, and that each member needs another member. Take the first member to go on after its statement.
// It needs a frame that another member sent after its own statement, so that member went on earlier still.

// A proof starts from the belief that every rank that has made a statement is stuck, and drops those
// that could go on, until no more can be dropped.
type proof struct {
	statements map[Rank]*Statement
	stuck      map[Rank]bool // it will never return to the program
	silent     map[Rank]bool // nor send another frame
	buffering  bool          // every rank is taken to buffer all that it can
}

func prove(statements map[Rank]*Statement) *proof { return proveWith(statements, true) }

func proveWith(statements map[Rank]*Statement, buffering bool) *proof {
	p := &proof{statements: statements, stuck: map[Rank]bool{}, buffering: buffering}
	finals := 0
	for _, s := range statements {
		finals = max(finals, s.Finals)
	}
	for r, s := range statements {
		if !s.Final || s.Finals == finals {
			p.stuck[r] = true
		}
	}
	for from, s := range statements {
		for to, sent := range s.Sent {
			if receiver := statements[to]; receiver != nil && receiver.Handled[from] != sent {
				delete(p.stuck, to)
			}
		}
		for sender, handled := range s.Handled {
			if other := statements[sender]; other != nil && other.Sent[from] != handled {
				delete(p.stuck, from)
			}
		}
	}
	p.silent = maps.Clone(p.stuck)
	for order := slices.Sorted(maps.Keys(statements)); p.drop(order); {
		slices.Reverse(order) // chains of ranks run either way
	}
	// Ranks in the last barrier are stuck only for as long as another is.
	if !slices.ContainsFunc(p.ranks(), func(r Rank) bool { return !statements[r].Final }) {
		clear(p.stuck)
	}
	return p
}

func (p *proof) ranks() []Rank { return slices.Sorted(maps.Keys(p.stuck)) }

func (p *proof) drop(order []Rank) (dropped bool) {
	for _, r := range order {
		s := p.statements[r]
		if p.stuck[r] && !s.Final && slices.ContainsFunc(s.Waits, p.couldEnd) {
			delete(p.stuck, r)
			dropped = true
		}
		if p.silent[r] && (!p.stuck[r] || p.couldBeMet(Need{From: s.Background, Internal: true})) {
			delete(p.silent, r)
			dropped = true
		}
	}
	return dropped
}

func (p *proof) couldEnd(w Wait) bool {
	if w.Any {
		return slices.ContainsFunc(w.Needs, p.couldBeMet)
	}
	return !slices.ContainsFunc(w.Needs, func(n Need) bool { return !p.couldBeMet(n) })
}

func (p *proof) couldBeMet(n Need) bool {
	for r := range n.From.All() {
		if !p.stuck[r] || n.Internal && !p.silent[r] || n.Bufferable && p.buffering && p.statements[r].Withholds {
			return true
		}
	}
	return false
}

// unmet returns what a stuck rank will never get.
func (p *proof) unmet(w Wait) []Need { return slices.DeleteFunc(slices.Clone(w.Needs), p.couldBeMet) }

// cycle returns stuck ranks of which each waits for the next, and the last for the first.
func (p *proof) cycle() []Rank {
	var path []Rank
	place := map[Rank]int{}
	r := p.ranks()[0]
	for {
		if i, seen := place[r]; seen {
			return path[i:]
		}
		place[r], path = len(path), append(path, r)
		r = p.awaited(r, path)
	}
}

// awaited picks a rank that r waits for, and prefers one that closes the path.
func (p *proof) awaited(r Rank, path []Rank) Rank {
	var others []Rank
	if s := p.statements[r]; s.Final {
		others = slices.DeleteFunc(p.ranks(), func(other Rank) bool { return p.statements[other].Final })
	} else if unmet := p.unmet(s.Waits[0]); len(unmet) > 0 {
		others = slices.DeleteFunc(slices.Collect(unmet[0].From.All()), func(other Rank) bool { return other == r })
	}
	for _, earlier := range slices.Backward(path) {
		if _, found := slices.BinarySearch(others, earlier); found {
			return earlier
		}
	}
	return append(others, r)[0]
}
