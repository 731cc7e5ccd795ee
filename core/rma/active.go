package rma

import (
	"cmp"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/std"
)

func checkAsserts(asserts, allowed int) error {
	if asserts&^allowed != 0 {
		return errs.Arg(std.ERR_ASSERT, "assert", "it has a bit that is no MPI_MODE_ for this call")
	}
	return nil
}

// Programs get away with any of these in any active-target call.
const anyAssert = std.MODE_NOCHECK | std.MODE_NOSTORE | std.MODE_NOPUT | std.MODE_NOPRECEDE | std.MODE_NOSUCCEED

// Fence implements MPI_Win_fence.
func (w *Window) Fence(asserts int) error {
	if err := checkAsserts(asserts, anyAssert); err != nil {
		return err
	}
	if w.Epoch != FenceActive {
		if err := w.CheckIdle(); err != nil {
			return err
		}
	}
	err := w.reachAll(completeThere)
	if w.Epoch = Fenced; asserts&std.MODE_NOSUCCEED != 0 {
		w.Epoch = NoEpoch
	}
	return cmp.Or(err, w.barrier())
}

// ranksOf returns the window's rank for each member of a group, which last until the next call.
func (w *Window) ranksOf(g *group.Group, asserts int) ([]int32, error) {
	w.ranks = slices.Grow(w.ranks[:0], g.Size())
	ranks := w.ranks[:g.Size()]
	for i := range ranks {
		if ranks[i] = int32(w.Comm.Local.Group.Rank(g.Process(i))); ranks[i] == std.UNDEFINED {
			return nil, errs.Arg(std.ERR_GROUP, "group", "its rank %d is not in the window", i)
		}
	}
	return ranks, checkAsserts(asserts, anyAssert)
}

// Post implements MPI_Win_post. It tells the origins even under MPI_MODE_NOCHECK, so a program that
// asserts that on one side only does not hang.
func (w *Window) Post(g *group.Group, asserts int) error {
	origins, err := w.ranksOf(g, asserts)
	switch {
	case err != nil:
		return err
	case w.exposed, w.Epoch == FenceActive:
		return w.CheckIdle()
	}
	w.exposed, w.uncompleted = true, len(origins)
	for _, rank := range origins {
		w.receive(rank, tagComplete, datatype.Buffer{}, sequel{then: func(t *transfer) { t.window.uncompleted-- }})
		w.send(rank, tagPost, datatype.Buffer{}, sequel{})
	}
	return nil
}

// Begin implements MPI_Win_start. The first access to each target waits for its post.
func (w *Window) Begin(g *group.Group, asserts int) error {
	targets, err := w.ranksOf(g, asserts)
	if err = cmp.Or(err, w.checkNoAccessEpoch()); err != nil {
		return err
	}
	w.Epoch, w.started = Started, append(w.started[:0], targets...)
	for _, rank := range targets {
		w.targets[rank].Hold = Expected
		w.receive(rank, tagPost, datatype.Buffer{}, sequel{then: func(t *transfer) { t.window.targets[t.Rank].Hold = Posted }})
	}
	return nil
}

// Complete implements MPI_Win_complete.
func (w *Window) Complete() error {
	if w.Epoch != Started {
		return errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_start")
	}
	err := w.reachAll(completeThere)
	// A target that has posted must not wait for one that has not.
	w.engine.WaitFor(func() bool {
		w.started = slices.DeleteFunc(w.started, func(rank int32) bool {
			t := &w.targets[rank]
			if t.Hold == Expected {
				return false
			}
			t.Hold = Closed
			w.send(rank, tagComplete, datatype.Buffer{}, sequel{})
			return true
		})
		return len(w.started) == 0
	}, w.needsPosts)
	w.Epoch = NoEpoch
	return err
}

// Wait implements MPI_Win_wait and, if it may not block, MPI_Win_test.
func (w *Window) Wait(block bool) (bool, error) {
	if !w.exposed {
		return false, errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_post")
	}
	completed := func() bool { return w.uncompleted == 0 }
	if block {
		w.engine.WaitFor(completed, w.needsCompletions)
	}
	w.exposed = !w.engine.Test(completed)
	return !w.exposed, nil
}
