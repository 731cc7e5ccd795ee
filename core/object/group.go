package object

import (
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A Group is one handle to a group.
type Group struct {
	id handle.ID
	*group.Group
	Session *Session // nil if it comes from MPI_Init
}

// Handle returns the group's handle.
func (g *Group) Handle() handle.ID { return g.id }

// NewGroup gives a handle to members, unless err is set.
func (p *Tables) NewGroup(s *Session, members *group.Group, err error) (*Group, error) {
	switch {
	case err != nil:
		return nil, err
	case members.Size() == 0:
		return p.Groups.Get(std.GROUP_EMPTY), nil
	}
	g := p.freeGroups.Take()
	g.Group, g.Session, g.id = members, s, p.Groups.Add(g)
	return g, nil
}

// FreeGroup ends a group's handle, unless that is predefined.
func (p *Tables) FreeGroup(g *Group) {
	if g.id.Dynamic() {
		p.Groups.Remove(g.id)
		if recycle(p, &p.freeGroups, g) {
			g.Group, g.Session = nil, nil
		}
	}
}
