package group

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// Incl returns the members with the given ranks, in that order.
func (m *Maker) Incl(g *Group, ranks []int) (*Group, error) { return m.subset(g, ranks, nil, true) }

// Excl returns all members but those with the given ranks.
func (m *Maker) Excl(g *Group, ranks []int) (*Group, error) { return m.subset(g, ranks, nil, false) }

// RangeIncl is Incl with the ranks as triplets of first, last and stride.
func (m *Maker) RangeIncl(g *Group, ranges [][3]int) (*Group, error) {
	return m.subset(g, nil, ranges, true)
}

// RangeExcl is Excl with the ranks as triplets of first, last and stride.
func (m *Maker) RangeExcl(g *Group, ranges [][3]int) (*Group, error) {
	return m.subset(g, nil, ranges, false)
}

// A selection has a bit for each rank of a group.
type selection []uint64

func (s selection) has(rank int) bool { return s[uint(rank)/64]&(1<<(uint(rank)%64)) != 0 }

// take adds a rank of g that is not yet in s.
func (s selection) take(g *Group, rank int) bool {
	if !g.hasRank(rank) || s.has(rank) {
		return false
	}
	s[uint(rank)/64] |= 1 << (uint(rank) % 64)
	return true
}

func (g *Group) errNotTaken(name string, element, rank int) error {
	if !g.hasRank(rank) {
		return g.errNoRank(name, element, rank)
	}
	return errs.Arg(std.ERR_RANK, name, "element %d names rank %d a second time", element, rank)
}

// subset demands valid ranks only of those that it computes: a range's last may lie outside.
func (m *Maker) subset(g *Group, ranks []int, ranges [][3]int, included bool) (*Group, error) {
	taken := make(selection, 4)
	if g.size > 64*len(taken) {
		taken = make(selection, (g.size+63)/64)
	}
	named := m.begin()
	for i, rank := range ranks {
		if !taken.take(g, rank) {
			return nil, g.errNotTaken("ranks", i, rank)
		}
		named.add(g.Process(rank))
	}
	for i, r := range ranges {
		rank, last, stride := r[0], r[1], r[2]
		if err := checkRange(i, rank, last, stride); err != nil {
			return nil, err
		}
		for more := true; more; rank += stride {
			if !taken.take(g, rank) {
				return nil, g.errNotTaken("ranges", i, rank)
			}
			named.add(g.Process(rank))
			more = stride > 0 && rank <= last-stride || stride < 0 && rank+stride >= last
		}
	}
	if included {
		return m.finish(&named), nil
	}
	rest := m.begin()
	for rank := range g.size {
		if !taken.has(rank) {
			rest.add(g.Process(rank))
		}
	}
	return m.finish(&rest), nil
}

func checkRange(element, first, last, stride int) error {
	if stride == 0 {
		return errs.Arg(std.ERR_ARG, "ranges", "element %d has a stride of 0", element)
	}
	if first != last && (first < last) != (stride > 0) {
		return errs.Arg(std.ERR_ARG, "ranges", "element %d cannot get from %d to %d with a stride of %d",
			element, first, last, stride)
	}
	return nil
}
