package object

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
	Predefined  *op.Op
	function    UserFunction
	Commutative bool
	// MPI_Reduce_local last found it fit for the predefined datatype LastType, as Last.
	LastType handle.ID
	Last     *op.Op
	bound    map[handle.ID]*op.Op // the function, for each datatype that it has lately been used on
}

// Handle returns the operation's handle.
func (o *Op) Handle() handle.ID { return o.id }

func (p *Tables) defineOps() {
	for id := handle.ID(std.OP_NULL); id <= std.NO_OP; id++ {
		if predefined := op.Predefined(int(id)); predefined != nil {
			p.Ops.Define(id, &Op{id: id, Predefined: predefined, Commutative: predefined.Commutative()})
		}
	}
}

// On returns the operation for a reduction over t.
func (o *Op) On(t *Datatype) (*op.Op, error) {
	if o.Predefined == nil {
		return o.withType(t.id), nil
	}
	if o.Predefined.OneSidedOnly() {
		return nil, errs.Arg(std.ERR_OP, "op", "it is only for one-sided communication")
	}
	return o.Predefined, o.Predefined.Check(t.Type)
}

func (o *Op) withType(id handle.ID) *op.Op {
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
	}, o.Commutative)
	return o.bound[id]
}

// NewOp makes an operation of the program's own.
func (p *Tables) NewOp(function UserFunction, commutative bool) *Op {
	o := p.freeOps.Take()
	o.function, o.Commutative = function, commutative
	o.id = p.Ops.Add(o)
	return o
}

// FreeOp undoes NewOp.
func (p *Tables) FreeOp(o *Op) {
	p.Ops.Remove(o.id)
	o.function.Call, o.bound, o.LastType = nil, nil, 0 // a reduction that is still running has its own copy
	p.freeOps.Put(o)
}
