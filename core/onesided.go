package core

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op"
	"dunlin/core/rma"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A target is the arguments that say where an access goes.
type target struct {
	Rank        int
	Disp, Count int64
	Type        *Datatype
	Win         *Win
}

var (
	targetNames  = Names{"target_disp", "target_count", "target_datatype"}
	originNames  = Names{"origin_addr", "count", "datatype"}
	resultNames  = Names{"result_addr", "count", "datatype"}
	compareNames = Names{"compare_addr", "count", "datatype"}
)

// describe checks an access's buffers, of which origin or result may be nil.
func (p *Process) describe(a *rma.Access, origin, result *Data, t target) (err error) {
	a.Rank, a.Disp = t.Rank, t.Disp
	switch {
	case t.Type != nil:
		a.Target, err = checkBuffer(mem.FirstAddress, t.Count, t.Type, &targetNames)
	case t.Count != 0:
		err = p.Datatypes.Invalid(std.DATATYPE_NULL, targetNames[2])
	}
	if err == nil && origin != nil {
		a.Origin, err = p.buffer(origin)
	}
	if err == nil && result != nil {
		a.Result, err = p.buffer(result)
	}
	switch room := a.Target.Size(); {
	case err != nil, t.Rank == std.PROC_NULL:
	case a.Origin.Size() > room:
		err = errs.Arg(std.ERR_TRUNCATE, targetNames[1], "that is %d bytes, and the origin has %d", room, a.Origin.Size())
	case result != nil && a.Result.Size() < room:
		err = errs.Arg(std.ERR_TRUNCATE, result.Names[1], "that is %d bytes, and the target has %d", a.Result.Size(), room)
		if origin == nil {
			err = t.Win.Tolerate(check.ShortResult, err)
		}
	}
	return err
}

// describeUpdate is describe for an access that combines data.
func (p *Process) describeUpdate(a *rma.Access, origin, result *Data, t target, o *Op) error {
	if o.id == std.NO_OP {
		if origin = nil; result == nil {
			return errs.Arg(std.ERR_OP, "op", "it is only for the calls that fetch")
		}
	}
	if a.Op = o.predefined; a.Op == nil {
		return errs.Arg(std.ERR_OP, "op", "only a predefined operation can be used on a window")
	}
	if err := p.describe(a, origin, result, t); err != nil || a.Target.Size() == 0 || origin == nil || t.Rank == std.PROC_NULL {
		return err
	}
	switch {
	case a.Origin.Size() == 0:
	case o.id != std.REPLACE && !alike(a.Origin.Type.Basic(), t.Type.Basic()):
		return errs.Arg(std.ERR_TYPE, origin.Names[2], "its data and the target's must all have one predefined type")
	}
	return p.checkUpdateOp(a.Op, t.Type)
}

// alike reports whether two predefined types represent values in the same way, but for a sign.
func alike(a, b *datatype.Type) bool {
	integer := func(t *datatype.Type) bool { return t.Kind() == datatype.Signed || t.Kind() == datatype.Unsigned }
	return a != nil && b != nil && a.Size() == b.Size() && (a.Kind() == b.Kind() || integer(a) && integer(b))
}

// access starts an access of any shape. o is nil in a put or a get.
func (p *Process) access(origin, result *Data, t target, o *Op, c *rma.Completion) (err error) {
	a := rma.Access{Completion: c}
	if o == nil {
		err = p.describe(&a, origin, result, t)
	} else {
		err = p.describeUpdate(&a, origin, result, t, o)
	}
	if err != nil {
		return err
	}
	return t.Win.Issue(&a)
}

// isElement reports whether a type can be that of an rma.Run.
func isElement(t *Datatype) bool { return t != nil && t.ID() != 0 && t.Dense() && t.Size() > 0 }

// isRun reports whether data is count elements of t, as the target's is.
func (d *Data) isRun(count int64, t *Datatype) bool {
	const most = 1 << 40
	return d.Count == count && d.Type == t.id && d.Addr >= mem.FirstAddress && d.Section == nil && uint64(count-1) < most
}

// combines reports whether o can be used on a window's elements of type t without any excuse.
func (o *Op) combines(t *Datatype) bool {
	return o.predefined != nil && o.predefined.Check(t.Type) == nil
}

func (p *Process) put(origin *Data, rank int, disp, count int64, t *Datatype, w *Win, c *rma.Completion) error {
	if isElement(t) && origin.isRun(count, t) {
		size := count * t.Size()
		if to := w.DirectAddress(rank, disp, size, true); to != 0 {
			rma.Move(to, origin.Addr, size)
			return nil
		}
		if w.IssueSimple(&rma.SimpleAccess{Origin: origin.Addr, Count: count, Type: t.Type, Completion: c}, rank, disp) {
			return nil
		}
	}
	return p.access(origin, nil, target{rank, disp, count, t, w}, nil, c)
}

func (p *Process) get(result *Data, rank int, disp, count int64, t *Datatype, w *Win, c *rma.Completion) error {
	if isElement(t) && result.isRun(count, t) {
		size := count * t.Size()
		if from := w.DirectAddress(rank, disp, size, false); from != 0 {
			rma.Move(result.Addr, from, size)
			return nil
		}
		if w.IssueSimple(&rma.SimpleAccess{Result: result.Addr, Count: count, Type: t.Type, Completion: c}, rank, disp) {
			return nil
		}
	}
	return p.access(nil, result, target{rank, disp, count, t, w}, nil, c)
}

func (p *Process) accumulate(origin *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win, c *rma.Completion) error {
	if isElement(t) && origin.isRun(count, t) && o.id != std.NO_OP && o.combines(t) &&
		w.IssueSimple(&rma.SimpleAccess{Origin: origin.Addr, Count: count, Type: t.Type, Op: o.predefined, Completion: c}, rank, disp) {
		return nil
	}
	return p.access(origin, nil, target{rank, disp, count, t, w}, o, c)
}

func (p *Process) getAccumulate(origin, result *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win, c *rma.Completion) error {
	if isElement(t) && result.isRun(count, t) && (o.id == std.NO_OP || origin.isRun(count, t)) && o.combines(t) &&
		w.IssueSimple(&rma.SimpleAccess{Origin: o.operand(origin.Addr), Result: result.Addr, Count: count, Type: t.Type, Op: o.predefined, Completion: c}, rank, disp) {
		return nil
	}
	return p.access(origin, result, target{rank, disp, count, t, w}, o, c)
}

// operand returns a run's origin.
func (o *Op) operand(addr uintptr) uintptr {
	if o.id == std.NO_OP {
		return 0
	}
	return addr
}

// newAccess returns a blank request, which goes to requested with the outcome of starting its access.
func (p *Process) newAccess() *Request {
	r := p.spareRequests.Take()
	r.process, r.access = p, rma.Completion{}
	return r
}

func (p *Process) requested(w *Win, r *Request, err error) (*Request, error) {
	switch {
	case err != nil:
		p.spareRequests.Put(r)
		return nil, err
	case r.access.Done() && !p.thorough: // DUNLIN_CHECK finds requests that nobody waits for
		p.spareRequests.Put(r)
		return p.sentRequest(), nil
	}
	r.access.OnDone = r
	return p.Begin(r.use(accessing, w.comm))
}

// Put implements MPI_Put.
func (p *Process) Put(origin *Data, rank int, disp, count int64, t *Datatype, w *Win) error {
	return p.put(origin, rank, disp, count, t, w, nil)
}

// Rput implements MPI_Rput.
func (p *Process) Rput(origin *Data, rank int, disp, count int64, t *Datatype, w *Win) (*Request, error) {
	r := p.newAccess()
	return p.requested(w, r, p.put(origin, rank, disp, count, t, w, &r.access))
}

// Get implements MPI_Get.
func (p *Process) Get(result *Data, rank int, disp, count int64, t *Datatype, w *Win) error {
	return p.get(result, rank, disp, count, t, w, nil)
}

// Rget implements MPI_Rget.
func (p *Process) Rget(result *Data, rank int, disp, count int64, t *Datatype, w *Win) (*Request, error) {
	r := p.newAccess()
	return p.requested(w, r, p.get(result, rank, disp, count, t, w, &r.access))
}

// Accumulate implements MPI_Accumulate.
func (p *Process) Accumulate(origin *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win) error {
	return p.accumulate(origin, rank, disp, count, t, o, w, nil)
}

// Raccumulate implements MPI_Raccumulate.
func (p *Process) Raccumulate(origin *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win) (*Request, error) {
	r := p.newAccess()
	return p.requested(w, r, p.accumulate(origin, rank, disp, count, t, o, w, &r.access))
}

// GetAccumulate implements MPI_Get_accumulate.
func (p *Process) GetAccumulate(origin, result *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win) error {
	return p.getAccumulate(origin, result, rank, disp, count, t, o, w, nil)
}

// RgetAccumulate implements MPI_Rget_accumulate.
func (p *Process) RgetAccumulate(origin, result *Data, rank int, disp, count int64, t *Datatype, o *Op, w *Win) (*Request, error) {
	r := p.newAccess()
	return p.requested(w, r, p.getAccumulate(origin, result, rank, disp, count, t, o, w, &r.access))
}

// FetchAndOp implements MPI_Fetch_and_op.
func (p *Process) FetchAndOp(origin, result uintptr, t *Datatype, rank int, disp int64, o *Op, w *Win) error {
	if !t.IsPredefined() {
		return errs.Arg(std.ERR_TYPE, "datatype", "it must be a predefined datatype")
	}
	return p.getAccumulate(&Data{Addr: origin, Count: 1, Type: t.id, Names: &originNames}, &Data{Addr: result, Count: 1, Type: t.id, Names: &resultNames}, rank, disp, 1, t, o, w, nil)
}

// CompareAndSwap implements MPI_Compare_and_swap.
func (p *Process) CompareAndSwap(origin, compare, result uintptr, t *Datatype, rank int, disp int64, w *Win) (err error) {
	if kind := t.Kind(); kind != datatype.Signed && kind != datatype.Unsigned && kind != datatype.Logical && kind != datatype.Byte {
		if err = errs.Arg(std.ERR_TYPE, "datatype", "it must be a predefined integer, logical or byte type"); kind == datatype.Float {
			err = w.Tolerate(check.SwapOfReals, err)
		}
		if err != nil {
			return err
		}
	}
	if isElement(t) && min(origin, compare, result) >= mem.FirstAddress &&
		w.IssueSimple(&rma.SimpleAccess{Origin: origin, Result: result, Compare: compare, Count: 1, Type: t.Type}, rank, disp) {
		return nil
	}
	a := rma.Access{Op: op.Predefined(std.REPLACE)}
	if a.Compare, err = checkBuffer(compare, 1, t, &compareNames); err == nil {
		err = p.describe(&a, &Data{Addr: origin, Count: 1, Type: t.id, Names: &originNames}, &Data{Addr: result, Count: 1, Type: t.id, Names: &resultNames}, target{rank, disp, 1, t, w})
	}
	if err != nil {
		return err
	}
	return w.Issue(&a)
}
