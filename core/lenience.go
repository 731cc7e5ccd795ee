package core

import (
	"fmt"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/op"
)

// Some calls that the standard forbids give right results on the MPI that a program was built for. They do so
// here too, with a warning. In another ABI they are refused, unless DUNLIN_TOLERATE is set.
// core/check has those that concern several ranks.

// likeOpenMPI reports whether what Open MPI gets right is allowed.
func (p *Process) likeOpenMPI() bool { return p.ABI == "openmpi" || p.tolerant }

// ignoresErrors reports whether an error would end the job. Where a vendor gets past a mistake only
// at times, a program that handles its errors is told. c is nil if the call has no communicator.
func (p *Process) ignoresErrors(c *Comm) bool {
	handler, _ := p.Handler(nil, c, nil)
	return handler.Fatal()
}

// excuse warns of such a call. In the rule, %s stands for the communicator.
func (p *Process) excuse(c *Comm, rule, details string) {
	var context uint32
	if c != nil {
		context = c.ID
	}
	if p.connected() {
		p.checks.WarnOfCall(context, rule, details)
	}
}

// tolerable adds the way past it to an error.
func tolerable(err error) error {
	errs.From(err).Cause += "; " + check.TolerateHint
	return err
}

// reductionOp returns the operation for a reduction over t.
func (p *Process) reductionOp(c *Comm, o *Op, t *Datatype) (*op.Op, error) {
	combine, err := o.on(t)
	if err != nil && o.predefined.WorksAsInteger(t.Type) {
		err = p.excuseOp(c, combine, err)
	}
	return combine, err
}

// checkUpdateOp tells whether a window's data of type t can be combined by o.
func (p *Process) checkUpdateOp(o *op.Op, t *Datatype) error {
	err := o.Check(t.Type)
	if err != nil && o.WorksAsInteger(t.Type) {
		err = p.excuseOp(nil, o, err)
	}
	return err
}

func (p *Process) excuseOp(c *Comm, o *op.Op, refusal error) error {
	if !p.likeOpenMPI() {
		return tolerable(refusal)
	}
	p.excuse(c, "a reduction%s takes bytes or logicals for numbers", fmt.Sprintf("op=%v", o))
	return nil
}

// excuseUnbuffered lets a buffered send do without room in an attached buffer. Open MPI uses none for a small one.
func (p *Process) excuseUnbuffered(c *Comm, size int64, refusal error) error {
	const eagerInOpenMPI = 4 << 10
	if !p.tolerant && (!p.likeOpenMPI() || size > eagerInOpenMPI || !p.ignoresErrors(c)) {
		return tolerable(refusal)
	}
	p.excuse(c, "a buffered send%s has no room in an attached buffer", fmt.Sprintf("%d bytes", size))
	return nil
}
