package rma

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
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
	if w.epoch != fenceActive {
		if err := w.CheckIdle(); err != nil {
			return err
		}
	}
	err := w.synchronize(inFence)
	if w.epoch = fenced; asserts&std.MODE_NOSUCCEED != 0 {
		w.epoch = noEpoch
	}
	return err
}

// members are the links to the ranks of a group.
type members []*link

// find replaces m with the members of a group.
func (m *members) find(w *Window, g *group.Group) error {
	*m = (*m)[:0]
	for i := range g.Size() {
		rank := w.Comm.Local.Group.Rank(g.Process(i))
		if rank == std.UNDEFINED {
			return errs.Arg(std.ERR_GROUP, "group", "its rank %d is not in the window", i)
		}
		*m = append(*m, w.link(rank))
	}
	return nil
}

// Post implements MPI_Win_post. It tells the origins even under MPI_MODE_NOCHECK, so a program that
// asserts that on one side only does not hang.
func (w *Window) Post(g *group.Group, asserts int) error {
	if err := checkAsserts(asserts, anyAssert); err != nil {
		return err
	}
	if w.exposed || w.epoch == fenceActive {
		return w.CheckIdle()
	}
	if err := w.exposure.find(w, g); err != nil {
		return err
	}
	w.exposed = true
	for _, l := range w.exposure {
		if l.due[signalComplete]++; l.out != nil {
			mem.Publish(&l.out[signalPost], l.due[signalComplete])
			continue
		}
		if !w.trySend(l.rank, tagReply, nil) {
			w.send(l.rank, tagReply, datatype.Buffer{}, continuation{})
		}
		l.server.resume()
	}
	w.flushSignals()
	return nil
}

// Start implements MPI_Win_start. It does not wait for the posts.
func (w *Window) Start(g *group.Group, asserts int) error {
	if err := checkAsserts(asserts, anyAssert); err != nil {
		return err
	}
	if err := w.checkNoAccessEpoch(); err != nil {
		return err
	}
	if err := w.access.find(w, g); err != nil {
		return err
	}
	w.epoch = started
	for _, l := range w.access {
		l.due[signalPost]++
		w.targets[l.rank].mode = awaitingPost
	}
	return nil
}

// awaitPost precedes an access to a target of MPI_Win_start. A batch need not wait here: the target holds it back.
func (l *link) awaitPost() {
	if t := &l.targets[l.rank]; t.control != nil || l.byRDMA {
		l.awaitSignal(members{l}, signalPost)
		t.mode = posted
	}
}

// Complete implements MPI_Win_complete. It tells every target first, so that one that has posted
// does not wait for one that has not.
func (w *Window) Complete() error {
	if w.epoch != started {
		return errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_start")
	}
	for _, l := range w.access {
		if l.out != nil {
			mem.Publish(&l.out[signalComplete], l.due[signalPost])
		} else {
			l.sendLastBatch(header{flags: completes})
		}
	}
	w.flushSignals()
	w.awaitSignal(w.access, signalPost)
	for _, l := range w.access {
		if l.out == nil {
			l.awaitLast()
		}
		w.targets[l.rank].mode = closed
	}
	w.epoch = noEpoch
	w.pollSometimes()
	return w.takeFault()
}

// sendLastBatch sends the batch that ends an active epoch. The target's own call completes it there, so
// it needs no reply, unless the target may refuse an access or the next epoch's RDMA could overtake it.
func (l *link) sendLastBatch(h header) {
	l.awaitRemote()
	l.sendBatch(h, (l.batch != nil || l.unconfirmed) && l.needsLastReply())
	l.unconfirmed = false
}

func (l *link) needsLastReply() bool { return l.Flavor == std.WIN_FLAVOR_DYNAMIC || l.byRDMA }

func (l *link) awaitLast() {
	if l.needsLastReply() {
		l.await(remoteCompletion)
	} else {
		l.await(localCompletion)
	}
}

// Wait implements MPI_Win_wait and, if it may not block, MPI_Win_test.
func (w *Window) Wait(block bool) (bool, error) {
	switch {
	case !w.exposed:
		return false, errs.New(std.ERR_RMA_SYNC, "there has been no MPI_Win_post")
	case block:
		w.awaitSignal(w.exposure, signalComplete)
	case !w.exposure.signalled(signalComplete) && !w.engine.Test(func() bool { return w.exposure.signalled(signalComplete) }):
		return false, nil
	}
	w.exposed = false
	return true, nil
}
