package comms

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
)

// duplicate returns a duplicate and the operation that finishes it.
func (p *Part) duplicate(c *object.Comm, hints *object.Info) (*object.Comm, *request.Request, error) {
	r, s := p.collectives.NewRequest(c)
	made, err := c.Dup(s)
	d, err := p.objects.NewComm(c, made, err)
	if err != nil {
		return nil, nil, errs.First(err, r.Recycle())
	}
	d.Topology, d.Sources, d.Dests, d.Unfinished = c.Topology, c.Sources, c.Dests, true
	// Even if this fails the other ranks need the exchange, so the error waits for its end.
	err = errs.First(p.CommSetInfo(d, hints), c.Attributes.CopyTo(c.Handle(), &d.Attributes))
	s.Fence()
	s.Call(func() error {
		d.Unfinished = false
		return err
	})
	return d, r, nil
}

// CommDup implements MPI_Comm_dup.
func (p *Part) CommDup(c *object.Comm) (*object.Comm, error) { return p.CommDupWithInfo(c, nil) }

// CommDupWithInfo implements MPI_Comm_dup_with_info.
func (p *Part) CommDupWithInfo(c *object.Comm, hints *object.Info) (*object.Comm, error) {
	d, r, err := p.duplicate(c, hints)
	if err != nil {
		return nil, err
	}
	if _, err := p.requests.Perform(r); err != nil {
		return nil, errs.First(err, p.objects.FreeComm(d))
	}
	return d, nil
}

// CommIdup implements MPI_Comm_idup.
func (p *Part) CommIdup(c *object.Comm) (*object.Comm, *request.Request, error) {
	return p.CommIdupWithInfo(c, nil)
}

// CommIdupWithInfo implements MPI_Comm_idup_with_info.
func (p *Part) CommIdupWithInfo(c *object.Comm, hints *object.Info) (*object.Comm, *request.Request, error) {
	d, r, err := p.duplicate(c, hints)
	if err == nil {
		r, err = p.requests.Begin(r)
	}
	return d, r, err
}

func checkSubset(c *object.Comm, g *object.Group) error {
	for rank, process := range g.Members() {
		if !c.Local.Group.Contains(process) {
			return errs.Arg(std.ERR_GROUP, "group", "its rank %d is not in the communicator", rank)
		}
	}
	return nil
}

// CommCreate implements MPI_Comm_create.
func (p *Part) CommCreate(c *object.Comm, g *object.Group) (*object.Comm, error) {
	if err := checkSubset(c, g); err != nil {
		return nil, err
	}
	made, err := c.Create(g.Group)
	return p.objects.NewComm(c, made, err)
}

// CommCreateGroup implements MPI_Comm_create_group.
func (p *Part) CommCreateGroup(c *object.Comm, g *object.Group, tag int) (*object.Comm, error) {
	if err := errs.First(c.CheckIntra("comm"), checkSubset(c, g), args.CheckTag(tag, "tag")); err != nil {
		return nil, err
	}
	made, err := c.CreateGroup(g.Group, int32(tag))
	return p.objects.NewComm(c, made, err)
}

// CommSplit implements MPI_Comm_split.
func (p *Part) CommSplit(c *object.Comm, color, key int) (*object.Comm, error) {
	if color < 0 && color != std.UNDEFINED {
		if err := p.lenience.Tolerate(check.NegativeColor, c.Errhandler, errs.Arg(std.ERR_ARG, "color", "it must be MPI_UNDEFINED or at least 0")); err != nil {
			return nil, err
		}
	}
	made, err := c.Split(int32(color), int32(key))
	return p.objects.NewComm(c, made, err)
}

// CommSplitType implements MPI_Comm_split_type.
func (p *Part) CommSplitType(c *object.Comm, splitType, key int, hints *object.Info) (*object.Comm, error) {
	color := std.UNDEFINED
	switch resource, _ := hints.Hint("mpi_hw_resource_type"); splitType {
	case args.Invalid:
		return nil, errs.Arg(std.ERR_ARG, "split_type", "not a split type")
	case std.COMM_TYPE_SHARED:
		color = p.inst.MemoryDomain(c.Comm)
	case std.COMM_TYPE_HW_GUIDED, std.COMM_TYPE_RESOURCE_GUIDED:
		if set, given := hints.Hint("mpi_pset_name"); given && splitType == std.COMM_TYPE_RESOURCE_GUIDED {
			return p.splitBySet(c, set, key)
		}
		return p.splitByResource(c, resource, key)
	}
	return p.CommSplit(c, color, key)
}

// IntercommCreate implements MPI_Intercomm_create.
func (p *Part) IntercommCreate(c *object.Comm, leader int, peer handle.ID, remoteLeader, tag int) (*object.Comm, error) {
	if err := c.CheckIntra("local_comm"); err != nil {
		return nil, err
	}
	if uint(leader) >= uint(c.Size()) {
		return nil, c.NoSuchRank(std.ERR_RANK, "local_leader")
	}
	bridge := comm.Bridge{Rank: int32(remoteLeader), Tag: int32(tag)}
	if leader == int(c.Rank) {
		through, err := p.objects.Comms.Find(peer, "peer_comm")
		if err = errs.First(err, args.CheckTag(tag, "tag")); err != nil {
			return nil, err
		}
		if uint(remoteLeader) >= uint(through.Peers()) {
			return nil, through.NoSuchRank(std.ERR_RANK, "remote_leader")
		}
		bridge.Comm = through.Comm
	}
	return p.dynamic.ConnectGroups(c, leader, bridge)
}

// IntercommMerge implements MPI_Intercomm_merge.
func (p *Part) IntercommMerge(c *object.Comm, high bool) (*object.Comm, error) {
	if err := c.CheckInter("intercomm"); err != nil {
		return nil, err
	}
	made, err := c.Merge(high, p.inst.Precedes(c.Local.Group.Process(0), c.Remote.Group.Process(0)))
	return p.objects.NewComm(c, made, err)
}
