// Package groups has the calls on groups.
package groups

import (
	"cmp"

	"dunlin/core/group"
	"dunlin/core/instance"
	"dunlin/core/object"
)

// A Part is one rank's share of this package.
type Part struct {
	inst    *instance.Instance
	objects *object.Tables

	maker group.Maker
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables) Part {
	return Part{inst: inst, objects: objects}
}

// GroupSize implements MPI_Group_size.
func (p *Part) GroupSize(g *object.Group) (int, error) { return g.Size(), nil }

// GroupRank implements MPI_Group_rank.
func (p *Part) GroupRank(g *object.Group) (int, error) { return g.Rank(p.inst.Rank()), nil }

// GroupTranslateRanks implements MPI_Group_translate_ranks.
func (p *Part) GroupTranslateRanks(from *object.Group, ranks []int, to *object.Group) ([]int, error) {
	return from.TranslateRanks(ranks, to.Group)
}

// GroupCompare implements MPI_Group_compare.
func (p *Part) GroupCompare(a, b *object.Group) (int, error) { return a.Compare(b.Group), nil }

// GroupUnion implements MPI_Group_union.
func (p *Part) GroupUnion(a, b *object.Group) (*object.Group, error) {
	return p.objects.NewGroup(cmp.Or(a.Session, b.Session), p.maker.Union(a.Group, b.Group), nil)
}

// GroupIntersection implements MPI_Group_intersection.
func (p *Part) GroupIntersection(a, b *object.Group) (*object.Group, error) {
	return p.objects.NewGroup(cmp.Or(a.Session, b.Session), p.maker.Intersection(a.Group, b.Group), nil)
}

// GroupDifference implements MPI_Group_difference.
func (p *Part) GroupDifference(a, b *object.Group) (*object.Group, error) {
	return p.objects.NewGroup(cmp.Or(a.Session, b.Session), p.maker.Difference(a.Group, b.Group), nil)
}

// GroupIncl implements MPI_Group_incl.
func (p *Part) GroupIncl(g *object.Group, ranks []int) (*object.Group, error) {
	members, err := p.maker.Incl(g.Group, ranks)
	return p.objects.NewGroup(g.Session, members, err)
}

// GroupExcl implements MPI_Group_excl.
func (p *Part) GroupExcl(g *object.Group, ranks []int) (*object.Group, error) {
	members, err := p.maker.Excl(g.Group, ranks)
	return p.objects.NewGroup(g.Session, members, err)
}

// GroupRangeIncl implements MPI_Group_range_incl.
func (p *Part) GroupRangeIncl(g *object.Group, ranges [][3]int) (*object.Group, error) {
	members, err := p.maker.RangeIncl(g.Group, ranges)
	return p.objects.NewGroup(g.Session, members, err)
}

// GroupRangeExcl implements MPI_Group_range_excl.
func (p *Part) GroupRangeExcl(g *object.Group, ranges [][3]int) (*object.Group, error) {
	members, err := p.maker.RangeExcl(g.Group, ranges)
	return p.objects.NewGroup(g.Session, members, err)
}

// GroupFree implements MPI_Group_free.
func (p *Part) GroupFree(g *object.Group) error {
	p.objects.FreeGroup(g)
	return nil
}
