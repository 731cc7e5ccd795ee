package lenience

import (
	"fmt"

	"dunlin/core/object"
	"dunlin/core/op"
)

// ReductionOp returns the operation for a reduction over t.
func (p *Policy) ReductionOp(c *object.Comm, o *object.Op, t *object.Datatype) (*op.Op, error) {
	combine, err := o.On(t)
	if err != nil && o.Predefined.WorksAsInteger(t.Type) {
		err = p.allowOp(c, combine, err)
	}
	return combine, err
}

// CheckUpdateOp tells whether a window's data of type t can be combined by o.
func (p *Policy) CheckUpdateOp(o *op.Op, t *object.Datatype) error {
	err := o.Check(t.Type)
	if err != nil && o.WorksAsInteger(t.Type) {
		err = p.allowOp(nil, o, err)
	}
	return err
}

func (p *Policy) allowOp(c *object.Comm, o *op.Op, refusal error) error {
	if !p.LikeOpenMPI() {
		return Tolerable(refusal)
	}
	p.Warn(c, "a reduction%s takes bytes or logicals for numbers", fmt.Sprintf("op=%v", o))
	return nil
}
