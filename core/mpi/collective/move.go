package collective

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Barrier implements MPI_Barrier.
func (p *Part) Barrier(c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, planCall(check.Barrier), 0, 0, 0, 0, 0); r != nil {
		return r, nil
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Barrier)
	if c.Inter {
		coll.InterBarrier(s)
	} else {
		coll.Barrier(s.Local())
	}
	return p.cache(k, sched.Region{}, sched.Region{}), nil
}

// Bcast implements MPI_Bcast.
func (p *Part) Bcast(data *args.Data, root int, c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, rooted(check.Bcast, root)|sectionFlag(data), 0, data.Count, handlePair(0, data.Type), 0, data.Addr); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := roles(c, root)
	large, elastic := int64(args.LargeData), !isRoot && !c.Inter && p.lenience.LikeOpenMPI()
	if elastic {
		large = args.LargeRoom
	}
	b, err := p.args.DataFor(only(isRoot || member, 1), data, large)
	if err = errs.First(rootErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Bcast).From(root).Of(b)
	if c.Inter {
		coll.InterBcast(s, b, root)
	} else {
		coll.Bcast(s.Local(), b, root)
	}
	if elastic {
		k.data, k.root = b, root
		s.AllowLess(broadcast{k})
	}
	return p.cache(k, sched.Region{}, sched.RegionOf(b, 1)), nil
}

// A broadcast is a sched.Rewriter.
type broadcast struct{ *plan }

func (b broadcast) Size() int64 { return b.data.Size() }

func (b broadcast) Rewrite(bytes int64) {
	coll.Bcast(b.schedule.Local(), b.data.Slice(0, bytes/b.data.Type.Size()), b.root)
}

// Gather implements MPI_Gather.
func (p *Part) Gather(send, recv *args.Data, root int, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, rooted(check.Gather, root), send, recv); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := roles(c, root)
	share, block, err := p.ownAndAll(c, gathering, send, recv, member, isRoot)
	if err = errs.First(rootErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Gather).From(root).Of(either(isRoot, block, share))
	if c.Inter {
		coll.InterGather(s, share, block, root)
	} else {
		coll.Gather(s.Local(), share, block, root)
	}
	return p.cache(k, sched.RegionOf(share, 1), sched.RegionOf(block, c.Peers())), nil
}

// Gatherv implements MPI_Gatherv.
func (p *Part) Gatherv(send *args.Data, recv *args.Blocks, root int, c *object.Comm) (*request.Request, error) {
	isRoot, member, rootErr := roles(c, root)
	if r := p.cachedGather(c, rooted(check.Gatherv, root), send, recv, only(isRoot, c.Peers())); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, gathering, send, recv, member, isRoot)
	if err = errs.First(rootErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Gatherv).From(root)
	if c.Inter {
		coll.InterGatherv(s, share, blocks, root)
	} else {
		coll.Gatherv(s.Local(), share, blocks, root)
	}
	return p.cache(k, sched.RegionOf(share, 1), regionOfAll(blocks)), nil
}

// Scatter implements MPI_Scatter.
func (p *Part) Scatter(send, recv *args.Data, root int, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, rooted(check.Scatter, root), send, recv); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := roles(c, root)
	share, block, err := p.ownAndAll(c, scattering, recv, send, member, isRoot)
	if err = errs.First(rootErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Scatter).From(root).Of(either(isRoot, block, share))
	if c.Inter {
		coll.InterScatter(s, block, share, root)
	} else {
		coll.Scatter(s.Local(), block, share, root)
	}
	return p.cache(k, sched.RegionOf(block, c.Peers()), sched.RegionOf(share, 1)), nil
}

// Scatterv implements MPI_Scatterv.
func (p *Part) Scatterv(send *args.Blocks, recv *args.Data, root int, c *object.Comm) (*request.Request, error) {
	isRoot, member, rootErr := roles(c, root)
	if r := p.cachedScatter(c, rooted(check.Scatterv, root), send, only(isRoot, c.Peers()), recv); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, scattering, recv, send, member, isRoot)
	if err = errs.First(rootErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Scatterv).From(root)
	if c.Inter {
		coll.InterScatterv(s, blocks, share, root)
	} else {
		coll.Scatterv(s.Local(), blocks, share, root)
	}
	return p.cache(k, regionOfAll(blocks), sched.RegionOf(share, 1)), nil
}

// Allgather implements MPI_Allgather.
func (p *Part) Allgather(send, recv *args.Data, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, planCall(check.Allgather), send, recv); r != nil {
		return r, nil
	}
	share, block, err := p.ownAndAll(c, gathering, send, recv, true, true)
	if err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Allgather)
	if c.Inter {
		coll.InterAllgather(s, share, block)
	} else {
		s.Check.Of(block)
		coll.Allgather(s.Local(), share, block)
	}
	return p.cache(k, sched.RegionOf(share, 1), sched.RegionOf(block, c.Peers())), nil
}

// Allgatherv implements MPI_Allgatherv.
func (p *Part) Allgatherv(send *args.Data, recv *args.Blocks, c *object.Comm) (*request.Request, error) {
	if r := p.cachedGather(c, planCall(check.Allgatherv), send, recv, c.Peers()); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, gathering, send, recv, true, true)
	if err = errs.First(err, checkTotal(blocks, recv.Names[1])); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Allgatherv)
	if c.Inter {
		coll.InterAllgatherv(s, share, blocks)
	} else {
		s.Check.Shares(len(blocks), func(rank int) int64 { return blocks[rank].Size() })
		coll.Allgatherv(s.Local(), share, blocks)
	}
	return p.cache(k, sched.RegionOf(share, 1), regionOfAll(blocks)), nil
}

// Alltoall implements MPI_Alltoall.
func (p *Part) Alltoall(send, recv *args.Data, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, planCall(check.Alltoall), send, recv); r != nil {
		return r, nil
	}
	inPlace := send.InPlace() && !c.Inter
	if inPlace {
		send = recv
	}
	out, outErr := p.args.DataFor(c.Peers(), send, args.LargeData)
	in, err := p.args.DataFor(c.Peers(), recv, args.LargeRoom)
	if err = errs.First(outErr, err); err == nil && !inPlace {
		err = p.lenience.CheckApart(c, out, in, "sendbuf")
	}
	if err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Alltoall)
	if c.Inter {
		coll.InterAlltoall(s, out, in)
	} else {
		s.Check.Of(in)
		coll.Alltoall(s.Local(), out, in)
	}
	return p.cache(k, sched.RegionOf(out, c.Peers()), sched.RegionOf(in, c.Peers())), nil
}

// Alltoallv implements MPI_Alltoallv and MPI_Alltoallw.
func (p *Part) Alltoallv(send, recv *args.Blocks, c *object.Comm) (*request.Request, error) {
	inPlace := send.Addr == std.IN_PLACE && !c.Inter
	if r := p.cachedExchange(c, planCall(check.Alltoallv), send, only(!inPlace, c.Peers()), recv, c.Peers()); r != nil {
		return r, nil
	}
	if inPlace {
		send = recv
	}
	outs, outErr := p.args.Blocks(send, c.Peers(), nil, args.LargeData, &p.sends)
	ins, err := p.args.Blocks(recv, c.Peers(), nil, args.LargeRoom, &p.recvs)
	if err = errs.First(outErr, err); err == nil && !inPlace {
		err = p.lenience.CheckAllApart(c, outs, ins, "sendbuf")
	}
	if err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Alltoallv)
	if c.Inter {
		coll.InterAlltoallv(s, outs, ins)
	} else {
		coll.Alltoallv(s.Local(), outs, ins)
	}
	return p.cache(k, regionOfAll(outs), regionOfAll(ins)), nil
}
