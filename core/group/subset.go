package group

import (
	"dunlin/core/errs"
	"dunlin/core/std"
)

// Incl returns the members with the given ranks, in that order.
func (g *Group) Incl(ranks []int) (*Group, error) { return g.selectRanks(ranks).included() }

// Excl returns all members but those with the given ranks.
func (g *Group) Excl(ranks []int) (*Group, error) { return g.selectRanks(ranks).excluded() }

// RangeIncl is Incl with the ranks as triplets of first, last and stride.
func (g *Group) RangeIncl(ranges [][3]int) (*Group, error) { return g.selectRanges(ranges).included() }

// RangeExcl is Excl with the ranks as triplets of first, last and stride.
func (g *Group) RangeExcl(ranges [][3]int) (*Group, error) { return g.selectRanges(ranges).excluded() }

// A selection is some distinct members of a group, or the reason why a parameter names none such.
type selection struct {
	from      *Group
	parameter string
	taken     []bool // by rank
	members   []Process
	err       error
}

func (g *Group) newSelection(parameter string) *selection {
	return &selection{from: g, parameter: parameter, taken: make([]bool, g.Size())}
}

func (g *Group) selectRanks(ranks []int) *selection {
	s := g.newSelection("ranks")
	for i := 0; i < len(ranks) && s.err == nil; i++ {
		s.err = s.take(i, ranks[i])
	}
	return s
}

func (g *Group) selectRanges(ranges [][3]int) *selection {
	s := g.newSelection("ranges")
	for i := 0; i < len(ranges) && s.err == nil; i++ {
		s.err = s.takeRange(i, ranges[i][0], ranges[i][1], ranges[i][2])
	}
	return s
}

func (s *selection) take(element, rank int) error {
	if !s.from.hasRank(rank) {
		return s.from.errNoRank(s.parameter, element, rank)
	}
	if s.taken[rank] {
		return errs.Arg(std.ERR_RANK, s.parameter, "element %d names rank %d a second time", element, rank)
	}
	s.taken[rank] = true
	s.members = append(s.members, s.from.Process(rank))
	return nil
}

// takeRange demands valid ranks only of those that it computes: last itself may lie outside.
func (s *selection) takeRange(element, first, last, stride int) error {
	if stride == 0 {
		return errs.Arg(std.ERR_ARG, s.parameter, "element %d has a stride of 0", element)
	}
	if first != last && (first < last) != (stride > 0) {
		return errs.Arg(std.ERR_ARG, s.parameter, "element %d cannot get from %d to %d with a stride of %d",
			element, first, last, stride)
	}
	for rank := first; ; rank += stride {
		if err := s.take(element, rank); err != nil {
			return err
		}
		if stride > 0 && rank > last-stride || stride < 0 && rank+stride < last {
			return nil
		}
	}
}

func (s *selection) included() (*Group, error) {
	if s.err != nil {
		return nil, s.err
	}
	return adopt(s.members), nil
}

func (s *selection) excluded() (*Group, error) {
	if s.err != nil {
		return nil, s.err
	}
	rest := make([]Process, 0, s.from.Size()-len(s.members))
	for rank, taken := range s.taken {
		if !taken {
			rest = append(rest, s.from.Process(rank))
		}
	}
	return adopt(rest), nil
}
