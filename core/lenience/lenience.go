// Package lenience decides which mistakes a call may get past.
//
// Some calls that the standard forbids give right results on the MPI that a program was built for. They do so
// here too, with a warning. In another ABI they are refused, unless DUNLIN_TOLERATE is set.
// core/check has those that concern several ranks.
package lenience

import (
	"fmt"
	"slices"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
)

// A Policy decides for one rank.
type Policy struct {
	inst    *instance.Instance
	objects *object.Tables
}

// New returns a Policy.
func New(inst *instance.Instance, objects *object.Tables) Policy {
	return Policy{inst, objects}
}

// LikeOpenMPI reports whether what Open MPI gets right is allowed.
func (p *Policy) LikeOpenMPI() bool { return p.inst.ABI == "openmpi" || p.inst.Tolerant }

// IgnoresErrors reports whether an error would end the job. Where a vendor gets past a mistake only
// at times, a program that handles its errors is told. c is nil if the call has no communicator.
func (p *Policy) IgnoresErrors(c *object.Comm) bool {
	handler, _ := p.objects.Handler(nil, c, nil)
	return handler.Fatal()
}

// Warn warns of such a call. In the rule, %s stands for the communicator.
func (p *Policy) Warn(c *object.Comm, rule, details string) {
	var context uint32
	if c != nil {
		context = c.ID
	}
	if p.inst.Connected() {
		p.inst.Checks.WarnOfCall(context, rule, details)
	}
}

// Tolerable adds to an error that DUNLIN_TOLERATE would let the call pass.
func Tolerable(err error) error {
	errs.From(err).Cause += "; " + check.TolerateHint
	return err
}

// AllowUnbuffered lets a buffered send do without room in an attached buffer. Open MPI uses none for a small one.
func (p *Policy) AllowUnbuffered(c *object.Comm, size int64, refusal error) error {
	const eagerInOpenMPI = 4 << 10
	if !p.inst.Tolerant && (!p.LikeOpenMPI() || size > eagerInOpenMPI || !p.IgnoresErrors(c)) {
		return Tolerable(refusal)
	}
	p.Warn(c, "a buffered send%s has no room in an attached buffer", fmt.Sprintf("%d bytes", size))
	return nil
}

// Tolerate returns nil, with a warning, if a call may go on after a mistake, and otherwise the refusal.
// h is the error handler of the call's object, or nil if it has none.
func (p *Policy) Tolerate(m *check.Mistake, h *object.Errhandler, refusal error) error {
	fatal := h != nil && h.Fatal() || h == nil && p.IgnoresErrors(nil)
	if harmless := slices.Contains(m.HarmlessOn, p.inst.ABI) && (fatal || p.LikeOpenMPI()); !harmless && !p.inst.Tolerant {
		return Tolerable(refusal)
	}
	p.Warn(nil, m.Warning+"%s", "")
	return nil
}
