package comms

import (
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
)

// CommCreateFromGroup implements MPI_Comm_create_from_group.
func (p *Part) CommCreateFromGroup(g *object.Group, tag string, hints *object.Info, h *object.Errhandler) (*object.Comm, error) {
	if err := h.CheckFor(p.objects.Comms.Noun); err != nil {
		return nil, err
	}
	made, err := p.dynamic.FromGroups(g.Group, tag, func(among *comm.Comm, tag string) (*comm.Comm, error) {
		return among.FromGroup(g.Group, tag)
	})
	return p.newRootComm(made, err, g.Session, hints, h)
}

// IntercommCreateFromGroups implements MPI_Intercomm_create_from_groups. It needs no leaders.
func (p *Part) IntercommCreateFromGroups(local *object.Group, leader int, remote *object.Group, remoteLeader int, tag string, hints *object.Info, h *object.Errhandler) (*object.Comm, error) {
	switch err := h.CheckFor(p.objects.Comms.Noun); {
	case err != nil || local.Size() == 0 || remote.Size() == 0:
		return nil, err
	case !local.Contains(p.inst.Rank()):
		return nil, errs.Arg(std.ERR_GROUP, "local_group", "this process is not in it")
	case uint(leader) >= uint(local.Size()):
		return nil, errs.Arg(std.ERR_RANK, "local_leader", "the group has ranks 0 to %d", local.Size()-1)
	case uint(remoteLeader) >= uint(remote.Size()) && local.Rank(p.inst.Rank()) == leader:
		return nil, errs.Arg(std.ERR_RANK, "remote_leader", "the remote group has ranks 0 to %d", remote.Size()-1)
	}
	made, err := p.dynamic.FromGroups(local.Union(remote.Group), tag, func(among *comm.Comm, tag string) (*comm.Comm, error) {
		return among.FromGroups(local.Group, remote.Group, tag)
	})
	return p.newRootComm(made, err, local.Session, hints, h)
}

// newRootComm gives a handle to a communicator that has no parent.
func (p *Part) newRootComm(made *comm.Comm, err error, s *object.Session, hints *object.Info, h *object.Errhandler) (*object.Comm, error) {
	c, err := p.objects.NewComm(&object.Comm{Errhandler: h, Session: s}, made, err)
	if c == nil {
		return nil, err
	}
	return c, p.CommSetInfo(c, hints)
}
