package comm

import (
	"hash/crc32"
	"math"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// tagOf keeps a string tag apart from MPI_Comm_create_group's tags, which are not negative, and from MPI_ANY_TAG.
func tagOf(name string) int32 { return math.MinInt32 | int32(crc32.ChecksumIEEE([]byte(name))>>2) }

// FromGroup implements MPI_Comm_create_from_group, among some of c's ranks.
func (c *Comm) FromGroup(members *group.Group, name string) (*Comm, error) {
	return c.CreateGroup(members, tagOf(name))
}

// FromGroups implements MPI_Intercomm_create_from_groups, among some of c's ranks. Everyone knows both
// groups, so they make one communicator of them, and take it as two.
func (c *Comm) FromGroups(local, remote *group.Group, name string) (*Comm, error) {
	if local.Intersection(remote).Size() > 0 {
		return nil, errs.New(std.ERR_GROUP, overlap)
	}
	first, second := local, remote
	if c.Local.Group.Rank(first.Process(0)) > c.Local.Group.Rank(second.Process(0)) {
		first, second = second, first
	}
	d, err := c.FromGroup(first.Union(second), name)
	if err != nil {
		return nil, err
	}
	all := d.Local
	part := func(g *group.Group) p2p.Members {
		if len(all.IDs) == 1 {
			return p2p.Members{Group: g, IDs: all.IDs}
		}
		start := all.Group.Rank(g.Process(0))
		return p2p.Members{Group: g, IDs: compact(slices.Clone(all.IDs[start : start+g.Size()]))}
	}
	d.Rank, d.Inter, d.Local, d.Remote = int32(local.Rank(c.self())), true, part(local), part(remote)
	return d, nil
}
