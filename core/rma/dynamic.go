package rma

import (
	"slices"

	"github.com/tidwall/btree"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/std"
)

// A region is memory from start up to end.
type region struct{ start, end uintptr }

// attachments is the memory of a dynamic window.
type attachments struct {
	starts btree.Map[uintptr, uintptr] // of the regions, by their ends
	others map[uintptr][]uintptr       // the ends of those that are empty or overlap another, by their starts
}

// firstEndingAfter returns the region that holds an address, or else the next one.
func (a *attachments) firstEndingAfter(addr uintptr) (first region, found bool) {
	a.starts.Ascend(addr, func(end, start uintptr) bool {
		first, found = region{start, end}, end > addr
		return !found
	})
	return first, found
}

func (w *Window) checkDynamic() error {
	if w.Flavor != std.WIN_FLAVOR_DYNAMIC {
		return errs.Arg(std.ERR_RMA_FLAVOR, "win", "it is not from MPI_Win_create_dynamic")
	}
	return nil
}

// Attach implements MPI_Win_attach.
func (w *Window) Attach(base uintptr, size int64) error {
	a, added := &w.attachments, region{base, base + uintptr(size)}
	switch err := w.checkDynamic(); {
	case err != nil:
		return err
	case size < 0:
		return errs.Arg(std.ERR_SIZE, "size", "it is negative")
	case base == 0 && size > 0, added.end < base:
		return errs.Arg(std.ERR_BASE, "base", "there cannot be %d bytes there", size)
	}
	next, found := a.firstEndingAfter(base)
	if size > 0 && (!found || next.start >= added.end) {
		a.starts.Set(added.end, added.start)
		return nil
	}
	if size > 0 {
		refusal := errs.Arg(std.ERR_RMA_ATTACH, "base", "the memory overlaps what is attached from %#x to %#x", next.start, next.end-1)
		if err := w.Tolerate(check.AttachOverlaps, refusal); err != nil {
			return err
		}
	}
	if a.others == nil {
		a.others = map[uintptr][]uintptr{}
	}
	a.others[base] = append(a.others[base], added.end)
	return nil
}

// Detach implements MPI_Win_detach.
func (w *Window) Detach(base uintptr) error {
	if err := w.checkDynamic(); err != nil {
		return err
	}
	a := &w.attachments
	if ends := a.others[base]; len(ends) > 0 {
		if a.others[base] = ends[:len(ends)-1]; len(ends) == 1 {
			delete(a.others, base)
		}
		return nil
	}
	r, found := a.firstEndingAfter(base)
	if !found || r.start != base {
		return w.Tolerate(check.DetachUnattached, errs.Arg(std.ERR_BASE, "base", "no memory is attached at this address"))
	}
	a.starts.Delete(r.end)
	return nil
}

func (w *Window) attached(start uintptr, length int64) bool {
	end := start + uintptr(length)
	if end < start {
		return false
	}
	for start < end {
		next := w.attachments.endOfRegionAt(start)
		if next == start {
			return false
		}
		start = next
	}
	return true
}

// endOfRegionAt returns the address itself if no region holds it.
func (a *attachments) endOfRegionAt(addr uintptr) uintptr {
	if r, found := a.firstEndingAfter(addr); found && r.start <= addr {
		return r.end
	}
	for start, ends := range a.others {
		if end := slices.Max(ends); start <= addr && addr < end {
			return end
		}
	}
	return addr
}

// unattached returns a piece of b that is not all attached, if there is one. A datatype may span several regions.
func (w *Window) unattached(b datatype.Buffer) (piece region, found bool) {
	if offset, length := b.Span(); w.Flavor != std.WIN_FLAVOR_DYNAMIC || w.attached(b.Addr+uintptr(offset), length) {
		return region{}, false
	}
	for addr, length := range b.Runs {
		if !w.attached(addr, length) {
			return region{addr, addr + uintptr(length)}, true
		}
	}
	return region{}, false
}

func errUnattached(rank int32, piece region) error {
	return errs.New(std.ERR_RMA_RANGE, "an access reaches addresses %#x to %#x, which rank %d has not attached to the window", piece.start, piece.end-1, rank)
}
