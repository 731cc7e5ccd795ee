package comm

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// A Bridge is how the leader of one group reaches the leader of the other.
type Bridge struct {
	Comm *Comm
	Rank int32
	Tag  int32
	// SeveralJobs is set if the other leader, or a member of this one's group, is from another job.
	SeveralJobs bool
}

type member struct {
	process group.Process
	id      uint32
}

// A groupSummary is what the leaders swap first. If both groups fit in theirs, they need swap nothing more.
type groupSummary struct {
	size        int32
	severalJobs bool
	first       [8]member
}

// Connect implements MPI_Intercomm_create. Only the leader needs the bridge.
func (c *Comm) Connect(leader int, bridge Bridge) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	ours, err := Allgather(c, member{c.self(), d.ID})
	if err != nil {
		return d.orFree(err)
	}
	summaries := make([]groupSummary, 2)
	own, other := &summaries[0], &summaries[1]
	own.size, own.severalJobs = int32(len(ours)), bridge.SeveralJobs
	copy(own.first[:], ours)
	if int(c.Rank) == leader {
		if err := swap(bridge, summaries[:1], summaries[1:]); err != nil {
			return d.orFree(err)
		}
		other.severalJobs = other.severalJobs || own.severalJobs
	}
	if err := bcast(c, summaries[1:], leader); err != nil {
		return d.orFree(err)
	} else if other.severalJobs {
		return d.orFree(ErrSeveralJobs)
	}
	var theirs []member
	if int(max(own.size, other.size)) <= len(other.first) {
		theirs = other.first[:other.size]
	} else {
		theirs = make([]member, other.size)
		if err := swapAndBcast(c, leader, bridge, ours, theirs); err != nil {
			return d.orFree(err)
		}
	}
	if slices.ContainsFunc(theirs, func(m member) bool { return c.Local.Group.Contains(m.process) }) {
		return d.orFree(ErrOverlap())
	}
	d.Rank, d.Inter, d.Local, d.Remote = c.Rank, true, membersOf(ours), membersOf(theirs)
	return d, nil
}

// swapAndBcast has the leaders swap values, and each tell its group what it got.
func swapAndBcast[T any](c *Comm, leader int, bridge Bridge, ours, theirs []T) error {
	if int(c.Rank) == leader {
		if err := swap(bridge, ours, theirs); err != nil {
			return err
		}
	}
	return bcast(c, theirs, leader)
}

func swap[T any](bridge Bridge, ours, theirs []T) error {
	s := bridge.Comm.takeSchedule()
	defer bridge.Comm.putSchedule(s)
	s.Reset(bridge.Comm.engine, bridge.Comm.Context, bridge.Tag)
	other := s.Subset([]int32{bridge.Rank}, 0)
	other.Receive(Data(s, theirs), 0)
	other.Send(Data(s, ours), 0)
	return bridge.Comm.finish(s)
}

const overlap = "the two groups of an intercommunicator must have no process in common"

// ErrOverlap refuses two groups for an intercommunicator.
func ErrOverlap() error {
	return errs.New(std.ERR_COMM, overlap)
}

func membersOf(list []member) p2p.Members {
	processes, ids := make([]group.Process, len(list)), make([]uint32, len(list))
	for i, m := range list {
		processes[i], ids[i] = m.process, m.id
	}
	return p2p.Members{Group: group.New(processes), IDs: compact(ids)}
}

// Merge implements MPI_Intercomm_merge. If both groups give the same high, the one that leads comes first.
func (c *Comm) Merge(high, leads bool) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	type vote struct {
		id   uint32
		high bool
	}
	var ours, theirs []vote
	if err := c.Perform(func(s *sched.Schedule) { ours, theirs = share(c, s, vote{d.ID, high}) }); err != nil {
		return d.orFree(err)
	}
	list := func(g *group.Group, votes []vote) (members []member) {
		for rank, v := range votes {
			members = append(members, member{g.Process(rank), v.id})
		}
		return members
	}
	first, second := list(c.Local.Group, ours), list(c.Remote.Group, theirs)
	if a, b := ours[0].high, theirs[0].high; a && !b || a == b && !leads {
		first, second = second, first
	}
	d.setMembers(membersOf(slices.Concat(first, second)))
	d.Rank = int32(d.Local.Group.Rank(c.self()))
	return d, nil
}
