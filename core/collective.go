package core

import (
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// enter gives a collective its place among the communicator's, unless it cannot run.
func (r *Request) enter(form check.Form) error {
	switch {
	case r.operation != collective:
	case r.schedule.Shortage() != nil:
		return outOfMemory(r.schedule.Shortage())
	case form == check.Persistent:
		return r.comm.Keep(r.schedule)
	default:
		r.comm.Enter(r.schedule, form)
	}
	return nil
}

// roles says whether this rank is the root of a rooted operation, and whether it has a share of
// the data. In an intercommunicator the root has none.
func (c *Comm) roles(root int) (isRoot, member bool, err error) {
	switch {
	case c.Inter && (root == std.ROOT || root == std.PROC_NULL):
		return root == std.ROOT, false, nil
	case uint(root) >= uint(c.Peers()):
		return false, false, c.noSuchRank(std.ERR_ROOT, "root")
	}
	return !c.Inter && root == int(c.Rank), true, nil
}

func either(first bool, a, b datatype.Buffer) datatype.Buffer {
	if first {
		return a
	}
	return b
}

// only returns n for arguments that are significant, and otherwise 0.
func only(significant bool, n int) int {
	if significant {
		return n
	}
	return 0
}

// A flow says which of a collective's two sides is received, and so may have more room than data.
type flow struct{ own, all int64 }

var gathering, scattering = flow{largeData, largeRoom}, flow{largeRoom, largeData}

// ownAndAll checks the two sides of a gather, scatter or allgather: this rank's own share, and the
// first of all the ranks' blocks.
func (p *Process) ownAndAll(c *Comm, large flow, own, all *Data, hasOwn, hasAll bool) (share, block datatype.Buffer, err error) {
	if block, err = p.dataFor(only(hasAll, c.Peers()), all, large.all); err != nil {
		return share, block, err
	}
	if own.inPlace() && hasAll && !c.Inter {
		return block.Slice(int64(c.Rank)*block.Count, block.Count), block, nil
	}
	if share, err = p.dataFor(only(hasOwn, 1), own, large.own); err == nil && !c.Inter {
		err = p.checkApart(c, share, block.Slice(int64(c.Rank)*block.Count, block.Count), own.Names[0])
	}
	return share, block, err
}

// ownAndEach is ownAndAll for blocks that vary.
func (p *Process) ownAndEach(c *Comm, large flow, own *Data, all *Blocks, hasOwn, hasAll bool) (share datatype.Buffer, blocks []datatype.Buffer, err error) {
	if hasAll {
		if blocks, err = p.blocks(all, c.Peers(), nil, large.all, &p.recvs); err != nil {
			return share, nil, err
		}
		if own.inPlace() && !c.Inter {
			return blocks[c.Rank], blocks, nil
		}
	}
	if share, err = p.dataFor(only(hasOwn, 1), own, large.own); err == nil && hasAll && !c.Inter {
		err = p.checkApart(c, share, blocks[c.Rank], own.Names[0])
	}
	return share, blocks, err
}

// checkTotal refuses blocks whose sizes cannot be added up.
func checkTotal(blocks []datatype.Buffer, name string) error {
	var total int64
	for _, block := range blocks {
		if total += block.Size(); total < 0 {
			return errs.Arg(std.ERR_COUNT, name, "together the blocks do not fit in memory")
		}
	}
	return nil
}

// Barrier implements MPI_Barrier.
func (p *Process) Barrier(c *Comm) (*Request, error) {
	if r := p.repeat(c, planCall(check.Barrier), 0, 0, 0, 0, 0); r != nil {
		return r, nil
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Barrier)
	if c.Inter {
		coll.InterBarrier(s)
	} else {
		coll.Barrier(s.Local())
	}
	return p.keep(r, sched.Region{}, sched.Region{}), nil
}

// Bcast implements MPI_Bcast.
func (p *Process) Bcast(data *Data, root int, c *Comm) (*Request, error) {
	if r := p.repeat(c, rooted(check.Bcast, root)|data.planned(), 0, data.Count, handlePair(0, data.Type), 0, data.Addr); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := c.roles(root)
	large, elastic := int64(largeData), !isRoot && !c.Inter && p.likeOpenMPI()
	if elastic {
		large = largeRoom
	}
	b, err := p.dataFor(only(isRoot || member, 1), data, large)
	if err = firstError(rootErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Bcast).From(root).Of(b)
	if c.Inter {
		coll.InterBcast(s, b, root)
	} else {
		coll.Bcast(s.Local(), b, root)
	}
	if elastic {
		r.plan.data, r.plan.root = b, root
		s.AllowLess(broadcast{r.plan})
	}
	return p.keep(r, sched.Region{}, sched.RegionOf(b, 1)), nil
}

// A broadcast is a sched.Rewriter.
type broadcast struct{ *callPlan }

func (b broadcast) Size() int64 { return b.data.Size() }

func (b broadcast) Rewrite(bytes int64) {
	coll.Bcast(b.schedule.Local(), b.data.Slice(0, bytes/b.data.Type.Size()), b.root)
}

// Gather implements MPI_Gather.
func (p *Process) Gather(send, recv *Data, root int, c *Comm) (*Request, error) {
	if r := p.repeatData(c, rooted(check.Gather, root), send, recv); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := c.roles(root)
	share, block, err := p.ownAndAll(c, gathering, send, recv, member, isRoot)
	if err = firstError(rootErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Gather).From(root).Of(either(isRoot, block, share))
	if c.Inter {
		coll.InterGather(s, share, block, root)
	} else {
		coll.Gather(s.Local(), share, block, root)
	}
	return p.keep(r, sched.RegionOf(share, 1), sched.RegionOf(block, c.Peers())), nil
}

// Gatherv implements MPI_Gatherv.
func (p *Process) Gatherv(send *Data, recv *Blocks, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	if r := p.repeatGathering(c, rooted(check.Gatherv, root), send, recv, only(isRoot, c.Peers())); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, gathering, send, recv, member, isRoot)
	if err = firstError(rootErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Gatherv).From(root)
	if c.Inter {
		coll.InterGatherv(s, share, blocks, root)
	} else {
		coll.Gatherv(s.Local(), share, blocks, root)
	}
	return p.keep(r, sched.RegionOf(share, 1), regionOfAll(blocks)), nil
}

// Scatter implements MPI_Scatter.
func (p *Process) Scatter(send, recv *Data, root int, c *Comm) (*Request, error) {
	if r := p.repeatData(c, rooted(check.Scatter, root), send, recv); r != nil {
		return r, nil
	}
	isRoot, member, rootErr := c.roles(root)
	share, block, err := p.ownAndAll(c, scattering, recv, send, member, isRoot)
	if err = firstError(rootErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Scatter).From(root).Of(either(isRoot, block, share))
	if c.Inter {
		coll.InterScatter(s, block, share, root)
	} else {
		coll.Scatter(s.Local(), block, share, root)
	}
	return p.keep(r, sched.RegionOf(block, c.Peers()), sched.RegionOf(share, 1)), nil
}

// Scatterv implements MPI_Scatterv.
func (p *Process) Scatterv(send *Blocks, recv *Data, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	if r := p.repeatScattering(c, rooted(check.Scatterv, root), send, only(isRoot, c.Peers()), recv); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, scattering, recv, send, member, isRoot)
	if err = firstError(rootErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Scatterv).From(root)
	if c.Inter {
		coll.InterScatterv(s, blocks, share, root)
	} else {
		coll.Scatterv(s.Local(), blocks, share, root)
	}
	return p.keep(r, regionOfAll(blocks), sched.RegionOf(share, 1)), nil
}

// Allgather implements MPI_Allgather.
func (p *Process) Allgather(send, recv *Data, c *Comm) (*Request, error) {
	if r := p.repeatData(c, planCall(check.Allgather), send, recv); r != nil {
		return r, nil
	}
	share, block, err := p.ownAndAll(c, gathering, send, recv, true, true)
	if err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Allgather)
	if c.Inter {
		coll.InterAllgather(s, share, block)
	} else {
		s.Check.Of(block)
		coll.Allgather(s.Local(), share, block)
	}
	return p.keep(r, sched.RegionOf(share, 1), sched.RegionOf(block, c.Peers())), nil
}

// Allgatherv implements MPI_Allgatherv.
func (p *Process) Allgatherv(send *Data, recv *Blocks, c *Comm) (*Request, error) {
	if r := p.repeatGathering(c, planCall(check.Allgatherv), send, recv, c.Peers()); r != nil {
		return r, nil
	}
	share, blocks, err := p.ownAndEach(c, gathering, send, recv, true, true)
	if err = firstError(err, checkTotal(blocks, recv.Names[1])); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Allgatherv)
	if c.Inter {
		coll.InterAllgatherv(s, share, blocks)
	} else {
		s.Check.Shares(len(blocks), func(rank int) int64 { return blocks[rank].Size() })
		coll.Allgatherv(s.Local(), share, blocks)
	}
	return p.keep(r, sched.RegionOf(share, 1), regionOfAll(blocks)), nil
}

// Alltoall implements MPI_Alltoall.
func (p *Process) Alltoall(send, recv *Data, c *Comm) (*Request, error) {
	if r := p.repeatData(c, planCall(check.Alltoall), send, recv); r != nil {
		return r, nil
	}
	inPlace := send.inPlace() && !c.Inter
	if inPlace {
		send = recv
	}
	out, outErr := p.dataFor(c.Peers(), send, largeData)
	in, err := p.dataFor(c.Peers(), recv, largeRoom)
	if err = firstError(outErr, err); err == nil && !inPlace {
		err = p.checkApart(c, out, in, "sendbuf")
	}
	if err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Alltoall)
	if c.Inter {
		coll.InterAlltoall(s, out, in)
	} else {
		s.Check.Of(in)
		coll.Alltoall(s.Local(), out, in)
	}
	return p.keep(r, sched.RegionOf(out, c.Peers()), sched.RegionOf(in, c.Peers())), nil
}

// Alltoallv implements MPI_Alltoallv and MPI_Alltoallw.
func (p *Process) Alltoallv(send, recv *Blocks, c *Comm) (*Request, error) {
	inPlace := send.Addr == std.IN_PLACE && !c.Inter
	if r := p.repeatExchange(c, planCall(check.Alltoallv), send, only(!inPlace, c.Peers()), recv, c.Peers()); r != nil {
		return r, nil
	}
	if inPlace {
		send = recv
	}
	outs, outErr := p.blocks(send, c.Peers(), nil, largeData, &p.sends)
	ins, err := p.blocks(recv, c.Peers(), nil, largeRoom, &p.recvs)
	if err = firstError(outErr, err); err == nil && !inPlace {
		err = p.checkAllApart(c, outs, ins, "sendbuf")
	}
	if err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Alltoallv)
	if c.Inter {
		coll.InterAlltoallv(s, outs, ins)
	} else {
		coll.Alltoallv(s.Local(), outs, ins)
	}
	return p.keep(r, regionOfAll(outs), regionOfAll(ins)), nil
}
