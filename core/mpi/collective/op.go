package collective

import (
	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// OpCreate implements MPI_Op_create.
func (p *Part) OpCreate(function object.UserFunction, commutative bool) (*object.Op, error) {
	return p.objects.NewOp(function, commutative), nil
}

// OpCommutative implements MPI_Op_commutative.
func (p *Part) OpCommutative(o *object.Op) (bool, error) { return o.Commutative, nil }

// OpFree implements MPI_Op_free.
func (p *Part) OpFree(o *object.Op) error {
	if o.Predefined != nil {
		return errs.Arg(std.ERR_OP, "op", "a predefined operation cannot be freed")
	}
	p.objects.FreeOp(o)
	return nil
}

// ReduceLocal implements MPI_Reduce_local.
func (p *Part) ReduceLocal(in, inout uintptr, count int64, t *object.Datatype, o *object.Op) error {
	const few = 1 << 20
	if o.LastType != t.Handle() || in == inout || min(in, inout) < mem.FirstAddress || uint64(count) > few || p.args.HasCopies() {
		return p.checkAndReduceLocal(in, inout, count, t, o)
	}
	if o.Predefined != nil {
		o.Predefined.ApplyValues(t.Type, in, inout, int(count))
	} else {
		o.Last.Apply(datatype.Buffer{Addr: in, Count: count, Type: t.Type}, datatype.Buffer{Addr: inout, Count: count, Type: t.Type})
	}
	return nil
}

func (p *Part) checkAndReduceLocal(in, inout uintptr, count int64, t *object.Datatype, o *object.Op) error {
	warnings := p.inst.Checks.CallWarnings()
	left, leftErr := p.args.Operand(in, count, t, &args.Names{"inbuf", "count", "datatype"})
	right, rightErr := p.args.Operand(inout, count, t, &args.Names{"inoutbuf", "count", "datatype"})
	combine, err := p.lenience.ReductionOp(nil, o, t)
	if err = errs.First(leftErr, rightErr, err); err == nil {
		err = p.lenience.CheckApart(nil, left, right, "inbuf")
	}
	if err != nil {
		return err
	}
	if !t.Handle().Dynamic() && left.Type == t.Type && warnings == p.inst.Checks.CallWarnings() {
		o.LastType, o.Last = t.Handle(), combine
	}
	combine.Apply(left, right)
	return nil
}
