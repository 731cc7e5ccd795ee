package comm

import (
	"slices"

	"dunlin/core/coll"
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
}

type member struct {
	process group.Process
	id      uint32
}

// Connect implements MPI_Intercomm_create. Only the leader needs the bridge.
func (c *Comm) Connect(leader int, bridge Bridge) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	var ours []member
	if err := c.Perform(func(s *sched.Schedule) { ours, _ = share(c, s, member{c.self(), d.ID}) }); err != nil {
		return d.unless(err)
	}
	size := make([]int64, 1)
	if err := trade(c, leader, bridge, []int64{int64(len(ours))}, size); err != nil {
		return d.unless(err)
	}
	theirs := make([]member, size[0])
	if err := trade(c, leader, bridge, ours, theirs); err != nil {
		return d.unless(err)
	}
	if slices.ContainsFunc(theirs, func(m member) bool { return c.Local.Group.Contains(m.process) }) {
		return d.unless(errs.New(std.ERR_COMM, "the two groups of an intercommunicator must have no process in common"))
	}
	d.Rank, d.Inter, d.Local, d.Remote = c.Rank, true, membersOf(ours), membersOf(theirs)
	return d, nil
}

// trade has the leaders swap values, and each tell its group what it got.
func trade[T any](c *Comm, leader int, bridge Bridge, ours, theirs []T) error {
	if int(c.Rank) == leader {
		s := new(sched.Schedule)
		s.Reset(c.engine, bridge.Comm.Context, bridge.Tag)
		other := s.Subset([]int32{bridge.Rank}, 0)
		other.Receive(Data(s, theirs), 0)
		other.Send(Data(s, ours), 0)
		if err := c.finish(s); err != nil {
			return err
		}
	}
	return c.Perform(func(s *sched.Schedule) { coll.Bcast(s.Local(), Data(s, theirs), leader) })
}

func membersOf(list []member) p2p.Members {
	processes, ids := make([]group.Process, len(list)), make([]uint32, len(list))
	for i, m := range list {
		processes[i], ids[i] = m.process, m.id
	}
	return p2p.Members{Group: group.New(processes), IDs: compact(ids)}
}

// Merge implements MPI_Intercomm_merge.
func (c *Comm) Merge(high bool) (*Comm, error) {
	d, err := open(c.engine, c.hostOf)
	if err != nil {
		return nil, err
	}
	type vote struct {
		member
		high bool
	}
	var first, second []vote
	if err := c.Perform(func(s *sched.Schedule) { first, second = share(c, s, vote{member{c.self(), d.ID}, high}) }); err != nil {
		return d.unless(err)
	}
	if a, b := first[0], second[0]; a.high && !b.high || a.high == b.high && a.process > b.process {
		first, second = second, first
	}
	var all []member
	for _, v := range slices.Concat(first, second) {
		all = append(all, v.member)
	}
	d.setMembers(membersOf(all))
	d.Rank = int32(d.Local.Group.Rank(c.self()))
	return d, nil
}
