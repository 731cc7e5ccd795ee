package core

import (
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/op"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

var (
	sendNames = Names{"sendbuf", "count", "datatype"}
	recvNames = Names{"recvbuf", "count", "datatype"}
)

// A reduction is the checked arguments of a reducing collective.
type reduction struct {
	send, recv datatype.Buffer
	op         *op.Op
}

// check fills in the buffers that matter on this rank.
func (x *reduction) check(p *Process, c *Comm, send, recv uintptr, count int64, t *Datatype, o *Op, sends, receives bool) error {
	var sendErr, recvErr, opErr error
	aliased := send == recv
	if send == std.IN_PLACE && receives && !c.Inter {
		send = recv
	}
	if receives {
		x.recv, recvErr = p.operand(recv, count, t, &recvNames)
	}
	if sends {
		x.send, sendErr = p.operand(send, count, t, &sendNames)
	}
	x.op, opErr = p.reductionOp(c, o, t)
	if err := firstError(recvErr, sendErr, opErr); err != nil || !aliased {
		return err
	}
	return p.checkApart(c, x.send, x.recv, "sendbuf")
}

func (p *Process) newReduction(kind check.Kind, count int64, t *Datatype, o *Op, c *Comm) (*Request, *sched.Schedule) {
	r, s := p.newCollective(c)
	s.Check.Declare(kind).Of(datatype.Buffer{Count: count, Type: t.Type})
	if o.predefined == nil {
		r.show(t)
	} else {
		s.Check.With(o.predefined.ID())
	}
	return r, s
}

// show keeps t's handle for a user's function.
func (r *Request) show(t *Datatype) {
	r.shown = t
	t.reductions++
}

func (p *Process) keepReduction(r *Request, x *reduction) *Request {
	return p.keep(r, sched.RegionOf(x.send, 1), sched.RegionOf(x.recv, 1))
}

// Reduce implements MPI_Reduce. A rank that passes MPI_PROC_NULL has no other significant argument.
func (p *Process) Reduce(send, recv uintptr, count int64, typeID, opID handle.ID, root int, c *Comm) (*Request, error) {
	if c.Inter && root == std.PROC_NULL {
		r, s := p.newCollective(c)
		s.Check.Declare(check.Reduce)
		return r, nil
	}
	if r := p.repeat(c, rooted(check.Reduce, root), count, 0, handlePair(typeID, opID), send, recv); r != nil {
		return r, nil
	}
	t, typeErr := p.Datatypes.Find(typeID, "datatype")
	o, opErr := p.Ops.Find(opID, "op")
	if err := firstError(typeErr, opErr); err != nil {
		return nil, err
	}
	var x reduction
	isRoot, member, err := c.roles(root)
	if err = firstError(err, x.check(p, c, send, recv, count, t, o, member, isRoot)); err != nil {
		return nil, err
	}
	r, s := p.newReduction(check.Reduce, count, t, o, c)
	s.Check.From(root)
	if c.Inter {
		coll.InterReduce(s, x.send, x.recv, x.op, root)
	} else {
		coll.Reduce(s.Local(), x.send, x.recv, x.op, root)
	}
	return p.keepReduction(r, &x), nil
}

// Allreduce implements MPI_Allreduce.
func (p *Process) Allreduce(send, recv uintptr, count int64, t *Datatype, o *Op, c *Comm) (*Request, error) {
	if r := p.repeat(c, planCall(check.Allreduce), count, 0, handlePair(t.id, o.id), send, recv); r != nil {
		return r, nil
	}
	var x reduction
	if err := x.check(p, c, send, recv, count, t, o, true, true); err != nil {
		return nil, err
	}
	r, s := p.newReduction(check.Allreduce, count, t, o, c)
	if c.Inter {
		coll.InterAllreduce(s, x.send, x.recv, x.op)
	} else {
		coll.Allreduce(s.Local(), x.send, x.recv, x.op)
	}
	return p.keepReduction(r, &x), nil
}

// ReduceScatter implements MPI_Reduce_scatter.
func (p *Process) ReduceScatter(send, recv uintptr, counts Array, t *Datatype, o *Op, c *Comm) (*Request, error) {
	p.plans.arrays.length = 0
	digest := p.plans.arrays.add(&counts, c.Size())
	if r := p.adapt(c, planCall(check.ReduceScatter)|withArrays, digest, int64(counts.Width), handlePair(t.id, o.id), send, recv); r != nil {
		return r, nil
	}
	if err := counts.check(c.Size(), "recvcounts"); err != nil {
		return nil, err
	}
	p.counts = p.counts[:0]
	for i := range c.Size() {
		if p.counts = append(p.counts, counts.at(i)); p.counts[i] < 0 {
			return nil, errs.Arg(std.ERR_COUNT, "recvcounts", "element %d is %d", i, p.counts[i])
		}
	}
	return p.reduceScatter(send, recv, t, o, c)
}

// ReduceScatterBlock implements MPI_Reduce_scatter_block.
func (p *Process) ReduceScatterBlock(send, recv uintptr, count int64, t *Datatype, o *Op, c *Comm) (*Request, error) {
	if r := p.repeat(c, planCall(check.ReduceScatter), count, 0, handlePair(t.id, o.id), send, recv); r != nil {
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

func (p *Process) reduceScatter(send, recv uintptr, t *Datatype, o *Op, c *Comm) (*Request, error) {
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
	out, outErr := p.operand(send, total, t, &sendNames)
	in, inErr := p.operand(recv, p.counts[c.Rank], t, &recvNames)
	combine, err := p.reductionOp(c, o, t)
	if err = firstError(inErr, outErr, err); err == nil && aliased {
		err = p.checkApart(c, out, out, "sendbuf") // also on a rank with no share, so that all agree
	}
	if err != nil {
		return nil, err
	}
	r, s := p.newReduction(check.ReduceScatter, total, t, o, c)
	if c.Inter {
		coll.InterReduceScatter(s, out, in, p.counts, combine)
	} else {
		s.Check.Shares(c.Size(), func(rank int) int64 { return p.counts[rank] * t.Size() })
		coll.ReduceScatter(s.Local(), out, in, p.counts, combine)
	}
	return p.keep(r, sched.RegionOf(out, 1), sched.RegionOf(in, 1)), nil
}

// Scan implements MPI_Scan.
func (p *Process) Scan(send, recv uintptr, count int64, t *Datatype, o *Op, c *Comm) (*Request, error) {
	if r := p.repeat(c, planCall(check.Scan), count, 0, handlePair(t.id, o.id), send, recv); r != nil {
		return r, nil
	}
	return p.prefix(check.Scan, coll.Scan, true, send, recv, count, t, o, c)
}

// Exscan implements MPI_Exscan.
func (p *Process) Exscan(send, recv uintptr, count int64, t *Datatype, o *Op, c *Comm) (*Request, error) {
	if r := p.repeat(c, planCall(check.Exscan), count, 0, handlePair(t.id, o.id), send, recv); r != nil {
		return r, nil
	}
	return p.prefix(check.Exscan, coll.Exscan, c.Rank > 0 || send == std.IN_PLACE || send == recv, send, recv, count, t, o, c)
}

func (p *Process) prefix(kind check.Kind, write func(sched.Team, datatype.Buffer, datatype.Buffer, *op.Op), receives bool,
	send, recv uintptr, count int64, t *Datatype, o *Op, c *Comm) (*Request, error) {
	var x reduction
	if err := firstError(c.checkIntra("comm"), x.check(p, c, send, recv, count, t, o, true, receives)); err != nil {
		return nil, err
	}
	r, s := p.newReduction(kind, count, t, o, c)
	write(s.Local(), x.send, x.recv, x.op)
	return p.keepReduction(r, &x), nil
}

// ReduceLocal implements MPI_Reduce_local.
func (p *Process) ReduceLocal(in, inout uintptr, count int64, t *Datatype, o *Op) error {
	const few = 1 << 20
	if o.lastType != t.id || in == inout || min(in, inout) < mem.FirstAddress || uint64(count) > few || len(p.copies) > 0 {
		return p.checkAndReduceLocal(in, inout, count, t, o)
	}
	if o.predefined != nil {
		o.predefined.ApplyValues(t.Type, in, inout, int(count))
	} else {
		o.last.Apply(datatype.Buffer{Addr: in, Count: count, Type: t.Type}, datatype.Buffer{Addr: inout, Count: count, Type: t.Type})
	}
	return nil
}

func (p *Process) checkAndReduceLocal(in, inout uintptr, count int64, t *Datatype, o *Op) error {
	excuses := p.checks.CallWarnings()
	left, leftErr := p.operand(in, count, t, &Names{"inbuf", "count", "datatype"})
	right, rightErr := p.operand(inout, count, t, &Names{"inoutbuf", "count", "datatype"})
	combine, err := p.reductionOp(nil, o, t)
	if err = firstError(leftErr, rightErr, err); err == nil {
		err = p.checkApart(nil, left, right, "inbuf")
	}
	if err != nil {
		return err
	}
	if !t.id.Dynamic() && left.Type == t.Type && excuses == p.checks.CallWarnings() {
		o.lastType, o.last = t.id, combine
	}
	combine.Apply(left, right)
	return nil
}
