package rma

import (
	"cmp"
	"slices"
	"sort"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/std"
)

// A region is memory from start up to end.
type region struct{ start, end uintptr }

func (w *Window) checkDynamic() error {
	if w.Flavor != std.WIN_FLAVOR_DYNAMIC {
		return errs.Arg(std.ERR_RMA_FLAVOR, "win", "it is not from MPI_Win_create_dynamic")
	}
	return nil
}

// Attach implements MPI_Win_attach.
func (w *Window) Attach(base uintptr, size int64) error {
	added := region{base, base + uintptr(size)}
	switch err := w.checkDynamic(); {
	case err != nil:
		return err
	case size < 0:
		return errs.Arg(std.ERR_SIZE, "size", "it is negative")
	case base == 0 && size > 0, added.end < base:
		return errs.Arg(std.ERR_BASE, "base", "there cannot be %d bytes there", size)
	case size == 0:
		w.emptyRegions = append(w.emptyRegions, base)
		return nil
	}
	i := w.firstEndingAfter(base)
	if i < len(w.regions) && w.regions[i].start < added.end {
		return errs.Arg(std.ERR_RMA_ATTACH, "base", "the memory overlaps what is attached from %#x to %#x", w.regions[i].start, w.regions[i].end-1)
	}
	w.regions = slices.Insert(w.regions, i, added)
	return nil
}

// Detach implements MPI_Win_detach.
func (w *Window) Detach(base uintptr) error {
	if err := w.checkDynamic(); err != nil {
		return err
	}
	if i := slices.Index(w.emptyRegions, base); i >= 0 {
		w.emptyRegions = slices.Delete(w.emptyRegions, i, i+1)
		return nil
	}
	i, found := slices.BinarySearchFunc(w.regions, base, func(r region, base uintptr) int { return cmp.Compare(r.start, base) })
	if !found {
		return errs.Arg(std.ERR_BASE, "base", "no memory is attached at this address")
	}
	w.regions = slices.Delete(w.regions, i, i+1)
	return nil
}

func (w *Window) firstEndingAfter(addr uintptr) int {
	return sort.Search(len(w.regions), func(i int) bool { return w.regions[i].end > addr })
}

func (w *Window) attached(start uintptr, length int64) bool {
	end := start + uintptr(length)
	if end < start {
		return false
	}
	for i := w.firstEndingAfter(start); start < end && i < len(w.regions) && w.regions[i].start <= start; i++ {
		start = w.regions[i].end
	}
	return start >= end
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
