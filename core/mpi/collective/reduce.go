package collective

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/op"
	"dunlin/core/request"
	"dunlin/core/sched"
	"dunlin/core/std"
)

var (
	sendNames = args.Names{"sendbuf", "count", "datatype"}
	recvNames = args.Names{"recvbuf", "count", "datatype"}
)

// A reduction is the checked arguments of a reducing collective.
type reduction struct {
	send, recv datatype.Buffer
	op         *op.Op
}

// check fills in the buffers that matter on this rank.
func (x *reduction) check(p *Part, c *object.Comm, send, recv uintptr, count int64, t *object.Datatype, o *object.Op, sends, receives bool) error {
	var sendErr, recvErr, opErr error
	aliased := send == recv
	if send == std.IN_PLACE && receives && !c.Inter {
		send = recv
	}
	if receives {
		x.recv, recvErr = p.args.Operand(recv, count, t, &recvNames)
	}
	if sends {
		x.send, sendErr = p.args.Operand(send, count, t, &sendNames)
	}
	x.op, opErr = p.lenience.ReductionOp(c, o, t)
	if err := errs.First(recvErr, sendErr, opErr); err != nil || !aliased {
		return err
	}
	return p.lenience.CheckApart(c, x.send, x.recv, "sendbuf")
}

func (p *Part) newReduction(kind check.Kind, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*plan, *sched.Schedule) {
	k, s := p.newPlan(c)
	s.Check.Declare(kind).Of(datatype.Buffer{Count: count, Type: t.Type})
	if o.Predefined == nil {
		k.callbackType = t.RetainForCallback()
	} else {
		s.Check.With(o.Predefined.ID())
	}
	return k, s
}

func (p *Part) cacheReduction(k *plan, x *reduction) *request.Request {
	return p.cache(k, sched.RegionOf(x.send, 1), sched.RegionOf(x.recv, 1))
}

// Reduce implements MPI_Reduce. A rank that passes MPI_PROC_NULL has no other significant argument.
func (p *Part) Reduce(send, recv uintptr, count int64, typeID, opID handle.ID, root int, c *object.Comm) (*request.Request, error) {
	if c.Inter && root == std.PROC_NULL {
		k, s := p.newPlan(c)
		s.Check.Declare(check.Reduce)
		return &k.Request, nil
	}
	if r := p.cached(c, rooted(check.Reduce, root), count, 0, handlePair(typeID, opID), send, recv); r != nil {
		return r, nil
	}
	t, typeErr := p.objects.Datatypes.Find(typeID, "datatype")
	o, opErr := p.objects.Ops.Find(opID, "op")
	if err := errs.First(typeErr, opErr); err != nil {
		return nil, err
	}
	var x reduction
	isRoot, member, err := roles(c, root)
	if err = errs.First(err, x.check(p, c, send, recv, count, t, o, member, isRoot)); err != nil {
		return nil, err
	}
	k, s := p.newReduction(check.Reduce, count, t, o, c)
	s.Check.From(root)
	if c.Inter {
		coll.InterReduce(s, x.send, x.recv, x.op, root)
	} else {
		coll.Reduce(s.Local(), x.send, x.recv, x.op, root)
	}
	return p.cacheReduction(k, &x), nil
}

// Allreduce implements MPI_Allreduce.
func (p *Part) Allreduce(send, recv uintptr, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, planCall(check.Allreduce), count, 0, handlePair(t.Handle(), o.Handle()), send, recv); r != nil {
		return r, nil
	}
	var x reduction
	if err := x.check(p, c, send, recv, count, t, o, true, true); err != nil {
		return nil, err
	}
	k, s := p.newReduction(check.Allreduce, count, t, o, c)
	if c.Inter {
		coll.InterAllreduce(s, x.send, x.recv, x.op)
	} else {
		coll.Allreduce(s.Local(), x.send, x.recv, x.op)
	}
	return p.cacheReduction(k, &x), nil
}

// ReduceScatter implements MPI_Reduce_scatter.
func (p *Part) ReduceScatter(send, recv uintptr, counts args.Array, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	p.plans.arrays.length = 0
	digest := p.plans.arrays.add(&counts, c.Size())
	if r := p.cachedElsewhere(c, planCall(check.ReduceScatter)|withArrays, digest, int64(counts.Width), handlePair(t.Handle(), o.Handle()), send, recv); r != nil {
		return r, nil
	}
	if err := counts.Check(c.Size(), "recvcounts"); err != nil {
		return nil, err
	}
	p.counts = p.counts[:0]
	for i := range c.Size() {
		if p.counts = append(p.counts, counts.At(i)); p.counts[i] < 0 {
			return nil, errs.Arg(std.ERR_COUNT, "recvcounts", "element %d is %d", i, p.counts[i])
		}
	}
	return p.reduceScatter(send, recv, t, o, c)
}

// ReduceScatterBlock implements MPI_Reduce_scatter_block.
func (p *Part) ReduceScatterBlock(send, recv uintptr, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, planCall(check.ReduceScatter), count, 0, handlePair(t.Handle(), o.Handle()), send, recv); r != nil {
		return r, nil
	}
	if count < 0 {
		return nil, errs.Arg(std.ERR_COUNT, "recvcount", "it is negative")
	}
	p.counts = p.counts[:0]
	for range c.Size() {
		p.counts = append(p.counts, count)
	}
	return p.reduceScatter(send, recv, t, o, c)
}

func (p *Part) reduceScatter(send, recv uintptr, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	var total int64
	for _, count := range p.counts {
		if total += count; total < 0 {
			return nil, errs.Arg(std.ERR_COUNT, "count", "the sum over %d ranks does not fit 64 bits", c.Size())
		}
	}
	aliased := send == recv
	if send == std.IN_PLACE && !c.Inter {
		send = recv
	}
	out, outErr := p.args.Operand(send, total, t, &sendNames)
	in, inErr := p.args.Operand(recv, p.counts[c.Rank], t, &recvNames)
	combine, err := p.lenience.ReductionOp(c, o, t)
	if err = errs.First(inErr, outErr, err); err == nil && aliased {
		err = p.lenience.CheckApart(c, out, out, "sendbuf") // also on a rank with no share, so that all agree
	}
	if err != nil {
		return nil, err
	}
	k, s := p.newReduction(check.ReduceScatter, total, t, o, c)
	if c.Inter {
		coll.InterReduceScatter(s, out, in, p.counts, combine)
	} else {
		s.Check.Shares(c.Size(), func(rank int) int64 { return p.counts[rank] * t.Size() })
		coll.ReduceScatter(s.Local(), out, in, p.counts, combine)
	}
	return p.cache(k, sched.RegionOf(out, 1), sched.RegionOf(in, 1)), nil
}

// Scan implements MPI_Scan.
func (p *Part) Scan(send, recv uintptr, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, planCall(check.Scan), count, 0, handlePair(t.Handle(), o.Handle()), send, recv); r != nil {
		return r, nil
	}
	return p.prefix(check.Scan, coll.Scan, true, send, recv, count, t, o, c)
}

// Exscan implements MPI_Exscan.
func (p *Part) Exscan(send, recv uintptr, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	if r := p.cached(c, planCall(check.Exscan), count, 0, handlePair(t.Handle(), o.Handle()), send, recv); r != nil {
		return r, nil
	}
	return p.prefix(check.Exscan, coll.Exscan, c.Rank > 0 || send == std.IN_PLACE || send == recv, send, recv, count, t, o, c)
}

func (p *Part) prefix(kind check.Kind, write func(sched.Team, datatype.Buffer, datatype.Buffer, *op.Op), receives bool,
	send, recv uintptr, count int64, t *object.Datatype, o *object.Op, c *object.Comm) (*request.Request, error) {
	var x reduction
	if err := errs.First(c.CheckIntra("comm"), x.check(p, c, send, recv, count, t, o, true, receives)); err != nil {
		return nil, err
	}
	k, s := p.newReduction(kind, count, t, o, c)
	write(s.Local(), x.send, x.recv, x.op)
	return p.cacheReduction(k, &x), nil
}
