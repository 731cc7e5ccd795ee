package dynamic

import (
	"errors"

	"dunlin/core/comm"
	"dunlin/core/group"
	"dunlin/core/object"
)

// This file lets the ordinary constructors of communicators work on processes of several jobs.

// ConnectGroups is comm's Connect, for groups of any jobs.
func (p *Part) ConnectGroups(c *object.Comm, leader int, bridge comm.Bridge) (*object.Comm, error) {
	if bridge.Comm != nil {
		bridge.SeveralJobs = !p.inst.OwnJob(c.Local.Group) || int(bridge.Comm.Remote.Group.Process(int(bridge.Rank))) >= p.inst.Connection.Job.Size()
	}
	made, err := c.Connect(leader, bridge)
	if errors.Is(err, comm.ErrSeveralJobs) {
		return p.joinJob(c, leader, bridge.Swap)
	}
	return p.objects.NewComm(c, made, err)
}

// FromGroups makes a communicator that has no parent, of members that may be from any jobs.
func (p *Part) FromGroups(members *group.Group, tag string, build func(among *comm.Comm, tag string) (*comm.Comm, error)) (*comm.Comm, error) {
	if p.inst.OwnJob(members) || !members.Contains(p.inst.Rank()) {
		return build(p.objects.World.Comm, tag)
	}
	among, suffix := p.inst.Directory.Among(p.objects.World.Comm, members)
	made, err := build(among, tag+suffix)
	if err == nil {
		err = p.inst.Directory.Settle(made)
	}
	return made, err
}
