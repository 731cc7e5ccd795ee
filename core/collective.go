package core

import (
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// newCollective returns a request and its empty schedule. Arguments are checked first, because
// this takes the communicator's next tag.
func (p *Process) newCollective(c *Comm) (*Request, *sched.Schedule) {
	r := p.newRequest(collective, c)
	r.schedule = p.spareSchedules.take()
	r.schedule.OnDone = r
	c.Prepare(r.schedule)
	return r, r.schedule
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

// bufferIf checks data if it matters on this rank.
func (p *Process) bufferIf(matters bool, data *Data) (datatype.Buffer, error) {
	if !matters {
		return datatype.Buffer{}, nil
	}
	return p.buffer(data)
}

// ownAndAll checks the two sides of a gather, scatter or allgather: this rank's own share, and the
// first of all the ranks' blocks.
func (p *Process) ownAndAll(c *Comm, own, all *Data, hasOwn, hasAll bool) (share, block datatype.Buffer, err error) {
	if block, err = p.bufferIf(hasAll, all); err != nil {
		return share, block, err
	}
	if own.inPlace() && hasAll && !c.Inter {
		return block.Slice(int64(c.Rank)*block.Count, block.Count), block, nil
	}
	if share, err = p.bufferIf(hasOwn, own); err == nil && !c.Inter {
		err = p.checkApart(c, share, block.Slice(int64(c.Rank)*block.Count, block.Count), own.Names[0])
	}
	return share, block, err
}

// ownAndEach is ownAndAll for blocks that vary.
func (p *Process) ownAndEach(c *Comm, own *Data, all *Blocks, hasOwn, hasAll bool) (share datatype.Buffer, blocks []datatype.Buffer, err error) {
	if hasAll {
		if blocks, err = p.blocks(all, c.Peers(), &p.recvs); err != nil {
			return share, nil, err
		}
		if own.inPlace() && !c.Inter {
			return blocks[c.Rank], blocks, nil
		}
	}
	if share, err = p.bufferIf(hasOwn, own); err == nil && hasAll && !c.Inter {
		err = p.checkApart(c, share, blocks[c.Rank], own.Names[0])
	}
	return share, blocks, err
}

// Barrier implements MPI_Barrier.
func (p *Process) Barrier(c *Comm) (*Request, error) {
	r, s := p.newCollective(c)
	s.Check.Declare(check.Barrier)
	if c.Inter {
		coll.InterBarrier(s)
	} else {
		coll.Barrier(s.Local())
	}
	return r, nil
}

// Bcast implements MPI_Bcast.
func (p *Process) Bcast(data Data, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	b, err := p.bufferIf(isRoot || member, &data)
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
	return r, nil
}

// Gather implements MPI_Gather.
func (p *Process) Gather(send, recv Data, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	share, block, err := p.ownAndAll(c, &send, &recv, member, isRoot)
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
	return r, nil
}

// Gatherv implements MPI_Gatherv.
func (p *Process) Gatherv(send Data, recv Blocks, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	share, blocks, err := p.ownAndEach(c, &send, &recv, member, isRoot)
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
	return r, nil
}

// Scatter implements MPI_Scatter.
func (p *Process) Scatter(send, recv Data, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	share, block, err := p.ownAndAll(c, &recv, &send, member, isRoot)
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
	return r, nil
}

// Scatterv implements MPI_Scatterv.
func (p *Process) Scatterv(send Blocks, recv Data, root int, c *Comm) (*Request, error) {
	isRoot, member, rootErr := c.roles(root)
	share, blocks, err := p.ownAndEach(c, &recv, &send, member, isRoot)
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
	return r, nil
}

// Allgather implements MPI_Allgather.
func (p *Process) Allgather(send, recv Data, c *Comm) (*Request, error) {
	share, block, err := p.ownAndAll(c, &send, &recv, true, true)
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
	return r, nil
}

// Allgatherv implements MPI_Allgatherv.
func (p *Process) Allgatherv(send Data, recv Blocks, c *Comm) (*Request, error) {
	share, blocks, err := p.ownAndEach(c, &send, &recv, true, true)
	if err != nil {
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
	return r, nil
}

// Alltoall implements MPI_Alltoall.
func (p *Process) Alltoall(send, recv Data, c *Comm) (*Request, error) {
	inPlace := send.inPlace() && !c.Inter
	if inPlace {
		send = recv
	}
	out, outErr := p.buffer(&send)
	in, err := p.buffer(&recv)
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
	return r, nil
}

// Alltoallv implements MPI_Alltoallv and MPI_Alltoallw.
func (p *Process) Alltoallv(send, recv Blocks, c *Comm) (*Request, error) {
	inPlace := send.Addr == std.IN_PLACE && !c.Inter
	if inPlace {
		send = recv
	}
	outs, outErr := p.blocks(&send, c.Peers(), &p.sends)
	ins, err := p.blocks(&recv, c.Peers(), &p.recvs)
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
	return r, nil
}
