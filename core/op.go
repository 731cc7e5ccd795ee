package core

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/op"
	"dunlin/core/std"
)

// A UserFunction is a program's reduction function.
type UserFunction struct {
	Call     func(in, inout uintptr, count int64, t handle.ID)
	MaxCount int64
}

// An Op is a reduction operation.
type Op struct {
	id          handle.ID
	predefined  *op.Op
	function    UserFunction
	commutative bool
	// It was last found fit for the predefined datatype with this handle.
	lastType handle.ID
	last     *op.Op
	bound    map[handle.ID]*op.Op // the function, for each datatype that it has lately been used on
}

// Handle returns the operation's handle.
func (o *Op) Handle() handle.ID { return o.id }

func (p *Process) defineOps() {
	for id := handle.ID(std.OP_NULL); id <= std.NO_OP; id++ {
		if predefined := op.Predefined(int(id)); predefined != nil {
			p.Ops.Define(id, &Op{id: id, predefined: predefined, commutative: predefined.Commutative()})
		}
	}
}

// on returns the operation for a reduction over t.
func (o *Op) on(t *Datatype) (*op.Op, error) {
	if o.predefined == nil {
		return o.bind(t.id), nil
	}
	if o.predefined.OneSidedOnly() {
		return nil, errs.Arg(std.ERR_OP, "op", "it is only for one-sided communication")
	}
	return o.predefined, o.predefined.Check(t.Type)
}

func (o *Op) bind(id handle.ID) *op.Op {
	const mostKept = 64
	if bound := o.bound[id]; bound != nil {
		return bound
	}
	if o.bound == nil || len(o.bound) == mostKept {
		o.bound = map[handle.ID]*op.Op{}
	}
	function := o.function
	o.bound[id] = op.User(func(in, inout uintptr, count int64, t *datatype.Type) {
		_, extent := t.Extent()
		for done := int64(0); done < count; done += min(count-done, function.MaxCount) {
			skip := uintptr(done * extent)
			function.Call(in+skip, inout+skip, min(count-done, function.MaxCount), id)
		}
	}, o.commutative)
	return o.bound[id]
}

// OpCreate implements MPI_Op_create.
func (p *Process) OpCreate(function UserFunction, commutative bool) (*Op, error) {
	o := p.spareOps.Take()
	o.function, o.commutative = function, commutative
	o.id = p.Ops.Add(o)
	return o, nil
}

// OpCommutative implements MPI_Op_commutative.
func (p *Process) OpCommutative(o *Op) (bool, error) { return o.commutative, nil }

// OpFree implements MPI_Op_free.
func (p *Process) OpFree(o *Op) error {
	if o.predefined != nil {
		return errs.Arg(std.ERR_OP, "op", "a predefined operation cannot be freed")
	}
	p.Ops.Remove(o.id)
	o.function.Call, o.bound, o.lastType = nil, nil, 0 // a reduction that is still running has its own copy
	p.spareOps.Put(o)
	return nil
}
