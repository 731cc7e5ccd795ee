package core

import (
	"cmp"

	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A Group is one handle to a group.
type Group struct {
	id handle.ID
	*group.Group
	session *Session // nil if it comes from MPI_Init
}

// Handle returns the group's handle.
func (g *Group) Handle() handle.ID { return g.id }

func (p *Process) newGroup(s *Session, members *group.Group, err error) (*Group, error) {
	switch {
	case err != nil:
		return nil, err
	case members.Size() == 0:
		return p.Groups.Get(std.GROUP_EMPTY), nil
	}
	g := p.spareGroups.Take()
	g.Group, g.session, g.id = members, s, p.Groups.Add(g)
	return g, nil
}

// GroupFree implements MPI_Group_free.
func (p *Process) GroupFree(g *Group) error {
	if g.id.Dynamic() {
		p.Groups.Remove(g.id)
		if p.spareGroups.keep(p, g) {
			g.Group, g.session = nil, nil
		}
	}
	return nil
}

// GroupSize implements MPI_Group_size.
func (p *Process) GroupSize(g *Group) (int, error) { return g.Size(), nil }

// GroupRank implements MPI_Group_rank.
func (p *Process) GroupRank(g *Group) (int, error) { return g.Rank(p.process()), nil }

// GroupTranslateRanks implements MPI_Group_translate_ranks.
func (p *Process) GroupTranslateRanks(from *Group, ranks []int, to *Group) ([]int, error) {
	return from.TranslateRanks(ranks, to.Group)
}

// GroupCompare implements MPI_Group_compare.
func (p *Process) GroupCompare(a, b *Group) (int, error) { return a.Compare(b.Group), nil }

// GroupUnion implements MPI_Group_union.
func (p *Process) GroupUnion(a, b *Group) (*Group, error) {
	return p.newGroup(cmp.Or(a.session, b.session), p.groupMaker.Union(a.Group, b.Group), nil)
}

// GroupIntersection implements MPI_Group_intersection.
func (p *Process) GroupIntersection(a, b *Group) (*Group, error) {
	return p.newGroup(cmp.Or(a.session, b.session), p.groupMaker.Intersection(a.Group, b.Group), nil)
}

// GroupDifference implements MPI_Group_difference.
func (p *Process) GroupDifference(a, b *Group) (*Group, error) {
	return p.newGroup(cmp.Or(a.session, b.session), p.groupMaker.Difference(a.Group, b.Group), nil)
}

// GroupIncl implements MPI_Group_incl.
func (p *Process) GroupIncl(g *Group, ranks []int) (*Group, error) {
	members, err := p.groupMaker.Incl(g.Group, ranks)
	return p.newGroup(g.session, members, err)
}

// GroupExcl implements MPI_Group_excl.
func (p *Process) GroupExcl(g *Group, ranks []int) (*Group, error) {
	members, err := p.groupMaker.Excl(g.Group, ranks)
	return p.newGroup(g.session, members, err)
}

// GroupRangeIncl implements MPI_Group_range_incl.
func (p *Process) GroupRangeIncl(g *Group, ranges [][3]int) (*Group, error) {
	members, err := p.groupMaker.RangeIncl(g.Group, ranges)
	return p.newGroup(g.session, members, err)
}

// GroupRangeExcl implements MPI_Group_range_excl.
func (p *Process) GroupRangeExcl(g *Group, ranges [][3]int) (*Group, error) {
	members, err := p.groupMaker.RangeExcl(g.Group, ranges)
	return p.newGroup(g.session, members, err)
}
