package onesided

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/op"
	"dunlin/core/rma"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A target is the arguments that say where an access goes.
type target struct {
	Rank        int
	Disp, Count int64
	Type        *object.Datatype
	Win         *object.Win
}

var (
	targetNames  = args.Names{"target_disp", "target_count", "target_datatype"}
	originNames  = args.Names{"origin_addr", "count", "datatype"}
	resultNames  = args.Names{"result_addr", "count", "datatype"}
	compareNames = args.Names{"compare_addr", "count", "datatype"}
)

// describe checks an access's buffers, of which origin or result may be nil.
func (p *Part) describe(a *rma.Access, origin, result *args.Data, t target) (err error) {
	a.Rank, a.Disp = t.Rank, t.Disp
	switch {
	case t.Type != nil:
		a.Target, err = args.CheckBuffer(mem.FirstAddress, t.Count, t.Type, &targetNames)
	case t.Count != 0:
		err = p.objects.Datatypes.Invalid(std.DATATYPE_NULL, targetNames[2])
	}
	if err == nil && origin != nil {
		a.Origin, err = p.args.Buffer(origin)
	}
	if err == nil && result != nil {
		a.Result, err = p.args.Buffer(result)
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
func (p *Part) describeUpdate(a *rma.Access, origin, result *args.Data, t target, o *object.Op) error {
	if o.Handle() == std.NO_OP {
		if origin = nil; result == nil {
			return errs.Arg(std.ERR_OP, "op", "it is only for the calls that fetch")
		}
	}
	if a.Op = o.Predefined; a.Op == nil {
		return errs.Arg(std.ERR_OP, "op", "only a predefined operation can be used on a window")
	}
	if err := p.describe(a, origin, result, t); err != nil || a.Target.Size() == 0 || origin == nil || t.Rank == std.PROC_NULL {
		return err
	}
	switch {
	case a.Origin.Size() == 0:
	case o.Handle() != std.REPLACE && !alike(a.Origin.Type.Basic(), t.Type.Basic()):
		return errs.Arg(std.ERR_TYPE, origin.Names[2], "its data and the target's must all have one predefined type")
	}
	return p.lenience.CheckUpdateOp(a.Op, t.Type)
}

// alike reports whether two predefined types represent values in the same way, but for a sign.
func alike(a, b *datatype.Type) bool {
	integer := func(t *datatype.Type) bool { return t.Kind() == datatype.Signed || t.Kind() == datatype.Unsigned }
	return a != nil && b != nil && a.Size() == b.Size() && (a.Kind() == b.Kind() || integer(a) && integer(b))
}

// access starts an access of any shape. o is nil in a put or a get.
func (p *Part) access(origin, result *args.Data, t target, o *object.Op, c *rma.Completion) (err error) {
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

// isElement reports whether a type can be that of an rma.SimpleAccess.
func isElement(t *object.Datatype) bool { return t != nil && t.ID() != 0 && t.Dense() && t.Size() > 0 }

// isRun reports whether data is count elements of t, as the target's is.
func isRun(d *args.Data, count int64, t *object.Datatype) bool {
	const most = 1 << 40
	return d.Count == count && d.Type == t.Handle() && d.Addr >= mem.FirstAddress && d.Section == nil && uint64(count-1) < most
}

// combines reports whether o can be used on a window's elements of type t without a warning.
func combines(o *object.Op, t *object.Datatype) bool {
	return o.Predefined != nil && o.Predefined.Check(t.Type) == nil
}

func (p *Part) put(origin *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win, c *rma.Completion) error {
	if isElement(t) && isRun(origin, count, t) {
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

func (p *Part) get(result *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win, c *rma.Completion) error {
	if isElement(t) && isRun(result, count, t) {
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

func (p *Part) accumulate(origin *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win, c *rma.Completion) error {
	if isElement(t) && isRun(origin, count, t) && o.Handle() != std.NO_OP && combines(o, t) &&
		w.IssueSimple(&rma.SimpleAccess{Origin: origin.Addr, Count: count, Type: t.Type, Op: o.Predefined, Completion: c}, rank, disp) {
		return nil
	}
	return p.access(origin, nil, target{rank, disp, count, t, w}, o, c)
}

func (p *Part) getAccumulate(origin, result *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win, c *rma.Completion) error {
	if isElement(t) && isRun(result, count, t) && (o.Handle() == std.NO_OP || isRun(origin, count, t)) && combines(o, t) &&
		w.IssueSimple(&rma.SimpleAccess{Origin: operand(o, origin.Addr), Result: result.Addr, Count: count, Type: t.Type, Op: o.Predefined, Completion: c}, rank, disp) {
		return nil
	}
	return p.access(origin, result, target{rank, disp, count, t, w}, o, c)
}

// operand returns a run's origin.
func operand(o *object.Op, addr uintptr) uintptr {
	if o.Handle() == std.NO_OP {
		return 0
	}
	return addr
}

// Put implements MPI_Put.
func (p *Part) Put(origin *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win) error {
	return p.put(origin, rank, disp, count, t, w, nil)
}

// Get implements MPI_Get.
func (p *Part) Get(result *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win) error {
	return p.get(result, rank, disp, count, t, w, nil)
}

// Accumulate implements MPI_Accumulate.
func (p *Part) Accumulate(origin *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win) error {
	return p.accumulate(origin, rank, disp, count, t, o, w, nil)
}

// GetAccumulate implements MPI_Get_accumulate.
func (p *Part) GetAccumulate(origin, result *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win) error {
	return p.getAccumulate(origin, result, rank, disp, count, t, o, w, nil)
}

// FetchAndOp implements MPI_Fetch_and_op.
func (p *Part) FetchAndOp(origin, result uintptr, t *object.Datatype, rank int, disp int64, o *object.Op, w *object.Win) error {
	if !t.IsPredefined() {
		return errs.Arg(std.ERR_TYPE, "datatype", "it must be a predefined datatype")
	}
	return p.getAccumulate(&args.Data{Addr: origin, Count: 1, Type: t.Handle(), Names: &originNames}, &args.Data{Addr: result, Count: 1, Type: t.Handle(), Names: &resultNames}, rank, disp, 1, t, o, w, nil)
}

// CompareAndSwap implements MPI_Compare_and_swap.
func (p *Part) CompareAndSwap(origin, compare, result uintptr, t *object.Datatype, rank int, disp int64, w *object.Win) (err error) {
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
	if a.Compare, err = args.CheckBuffer(compare, 1, t, &compareNames); err == nil {
		err = p.describe(&a, &args.Data{Addr: origin, Count: 1, Type: t.Handle(), Names: &originNames}, &args.Data{Addr: result, Count: 1, Type: t.Handle(), Names: &resultNames}, target{rank, disp, 1, t, w})
	}
	if err != nil {
		return err
	}
	return w.Issue(&a)
}
