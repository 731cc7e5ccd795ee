package rma

import (
	"bytes"
	"math"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op"
	"dunlin/core/std"
)

// An Access is any one-sided operation, of which a SimpleAccess is the common case.
// It reads the target into Result, and then changes it with Origin.
type Access struct {
	Rank                    int
	Disp                    int64
	Target                  datatype.Buffer // its Addr is set here
	Origin, Result, Compare datatype.Buffer // those that it does not have are empty
	Op                      *op.Op          // nil if it need not be atomic

	// Completion, if set, follows the use of the origin's buffers.
	Completion *Completion

	outside bool // it reaches outside the window, which RDMA cannot
}

// A Completion tells when an access is complete at its origin.
type Completion struct {
	left int // messages and results that still use the origin's buffers
	// OnDone, if set, is called when an access completes later than the call that issued it.
	OnDone interface{ ScheduleDone() }
}

// Done reports whether the origin's buffers are free.
func (c *Completion) Done() bool { return c.left == 0 }

func (c *Completion) add(parts int) {
	if c == nil {
		return
	}
	if c.left += parts; c.left == 0 && c.OnDone != nil {
		c.OnDone.ScheduleDone()
	}
}

// Issue checks an access and begins it.
func (w *Window) Issue(a *Access) error {
	if a.Rank == std.PROC_NULL {
		return nil
	}
	if err := w.checkRank(a.Rank, "target_rank"); err != nil {
		return err
	}
	t := &w.targets[a.Rank]
	if err := w.locate(a, t); err != nil {
		return err
	}
	if err := w.awaitEpoch(t, a.Rank); err != nil || a.Target.Size() == 0 {
		return err
	}
	if t.control == nil {
		w.link(a.Rank).add(a)
		if w.epoch == locking && t.mode == closed { // no unlock will complete it
			return w.completeTarget(remoteCompletion, t)
		}
		return nil
	}
	a.Target.Addr += t.Base
	if piece, found := w.unattached(a.Target); found {
		if err := w.Tolerate(check.OutsideWindow, errUnattached(int32(a.Rank), piece)); err != nil {
			return err
		}
	}
	a.apply(t.control)
	w.process.stored = true
	return nil
}

// locate sets the access's offset in the target's window.
func (w *Window) locate(a *Access, t *target) error {
	low, length := a.Target.Span()
	switch {
	case w.Flavor == std.WIN_FLAVOR_DYNAMIC, length == 0: // only the target knows what it has attached
		a.Target.Addr = uintptr(a.Disp)
		return nil
	case a.Disp < 0:
		return errs.Arg(std.ERR_DISP, "target_disp", "it is negative")
	case a.Disp > math.MaxInt64/2/t.Unit || low > math.MaxInt64/2:
		return errs.Arg(std.ERR_RMA_RANGE, "target_disp", "in units of %d bytes that is beyond any memory, and rank %d's window has %d bytes", t.Unit, a.Rank, t.Size)
	}
	offset := a.Disp * t.Unit
	if first := offset + low; first < 0 || length > t.Size-first {
		refusal := errs.Arg(std.ERR_RMA_RANGE, "target_disp", "the access reaches bytes %d to %d, and rank %d's window has %d bytes (its displacement unit is %d)",
			first, first+length-1, a.Rank, t.Size, t.Unit)
		if err := w.Tolerate(check.OutsideWindow, refusal); err != nil {
			return err
		}
		a.outside = true
	}
	a.Target.Addr = uintptr(offset)
	return nil
}

// allows reports whether the epoch allows an access to t at once, and notes that there has been one.
func (w *Window) allows(t *target) bool {
	if t.mode >= posted || w.epoch == fenceActive {
		return true
	}
	if w.epoch == fenced {
		w.epoch = fenceActive
	}
	return w.epoch == fenceActive
}

// awaitEpoch returns once the epoch allows an access to t.
func (w *Window) awaitEpoch(t *target, rank int) error {
	switch {
	case w.allows(t):
	case t.mode == awaitingPost:
		w.link(rank).awaitPost()
	case w.epoch == locking:
		return w.Tolerate(check.UnlockedTarget, errs.Arg(std.ERR_RMA_SYNC, "target_rank", "other ranks are locked, but not this one"))
	case w.epoch == started:
		return errs.Arg(std.ERR_RMA_SYNC, "target_rank", "it is not in the group of MPI_Win_start")
	default:
		return errs.New(std.ERR_RMA_SYNC, "no epoch is open: call MPI_Win_fence, MPI_Win_lock, MPI_Win_lock_all or MPI_Win_start first")
	}
	return nil
}

// apply carries the access out on memory that this process can reach.
func (a *Access) apply(c *control) {
	if a.Op != nil {
		c.latch()
		defer c.unlatch()
	}
	if wanted, _ := a.Compare.Contiguous(); wanted != nil {
		a.swapIf(wanted)
		return
	}
	if a.Result.Size() > 0 {
		datatype.Copy(a.Result, a.Target)
	}
	switch {
	case a.Origin.Size() == 0:
	case a.Op == nil:
		datatype.Copy(a.Target, a.Origin)
	default:
		a.Op.Apply(a.Origin, a.Target)
	}
}

// swapIf stores the result last, since programs get away with giving it the other buffers' place.
func (a *Access) swapIf(wanted []byte) {
	var room [32]byte
	current, _ := a.Target.Contiguous()
	old := room[:copy(room[:], current)]
	if bytes.Equal(old, wanted) {
		datatype.Copy(a.Target, a.Origin)
	}
	result, _ := a.Result.Contiguous()
	copy(result, old)
}
