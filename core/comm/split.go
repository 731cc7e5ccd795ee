package comm

import (
	"cmp"
	"slices"

	"dunlin/core/coll"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
)

type choice struct {
	color, key int32
	id         uint32
}

// Split implements MPI_Comm_split. It returns nil to a rank that is left out.
// Inlined into another package, it would allocate more.
//
//go:noinline
func (c *Comm) Split(color, key int32) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	var local, remote []choice
	err = c.Perform(func(s *sched.Schedule) { local, remote = share(c, s, choice{color, key, d.ID}) })
	if err == nil && color != std.UNDEFINED {
		d.setMembers(choose(c.Local.Group, local, color))
		if d.Inter = c.Inter; d.Inter {
			d.Remote = choose(c.Remote.Group, remote, color)
		}
		d.Rank = int32(d.Local.Group.Rank(c.self()))
		if d.Peers() > 0 {
			return d, nil
		}
	}
	d.Free()
	return nil, err
}

func (c *Comm) self() group.Process { return c.Local.Group.Process(int(c.Rank)) }

// choose returns the members of a group that chose a color, ordered by their keys.
func choose(from *group.Group, choices []choice, color int32) p2p.Members {
	const few = 32 // then the lists are on the stack
	ranks := make([]int, 0, few)
	for rank, theirs := range choices {
		if theirs.color == color {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(choices[a].key, choices[b].key) })
	processes, ids := make([]group.Process, 0, few), make([]uint32, len(ranks))
	for i, rank := range ranks {
		processes, ids[i] = append(processes, from.Process(rank)), choices[rank].id
	}
	return p2p.Members{Group: group.New(processes), IDs: compact(ids)}
}

// Create implements MPI_Comm_create, for a subset of the local group.
func (c *Comm) Create(members *group.Group) (*Comm, error) {
	rank := members.Rank(c.self())
	switch {
	case rank == std.UNDEFINED:
		return c.Split(std.UNDEFINED, 0)
	case c.Inter:
		return c.Split(0, int32(rank))
	}
	// Ranks may pass different groups, if those are disjoint.
	return c.Split(int32(c.Local.Group.Rank(members.Process(0))), int32(rank))
}

// CreateGroup implements MPI_Comm_create_group, in which only the members take part.
func (c *Comm) CreateGroup(members *group.Group, tag int32) (*Comm, error) {
	own := members.Rank(c.self())
	if own == std.UNDEFINED {
		return nil, nil
	}
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	ranks := make([]int32, members.Size())
	for i := range ranks {
		ranks[i] = int32(c.Local.Group.Rank(members.Process(i)))
	}
	d.Rank = int32(own)
	d.setMembers(p2p.Members{Group: members, IDs: make([]uint32, len(ranks))})
	s := c.takeSchedule()
	s.Reset(c.engine, c.Context, tag)
	s.SetLayout(d.Layout())
	mine := Data(s, []uint32{d.ID})
	coll.Allgather(s.Subset(ranks, own), mine, Data(s, d.Local.IDs).Slice(0, mine.Count))
	err = c.finish(s)
	c.putSchedule(s)
	d.setMembers(p2p.Members{Group: members, IDs: compact(d.Local.IDs)})
	return d.orFree(err)
}

// orFree returns the new communicator, or frees it if making it failed.
func (c *Comm) orFree(err error) (*Comm, error) {
	if err != nil {
		c.Free()
		return nil, err
	}
	return c, nil
}
