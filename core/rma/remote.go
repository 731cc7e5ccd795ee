package rma

import (
	"slices"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/mem"
)

// Over a fabric that has one-sided access, a contiguous put or get goes by RDMA and the target takes no part.
// Locks and accumulates stay with the batches, so that they remain atomic with those of the target's own host.

// A Network is the RDMA that a process has. The zero Network is none.
type Network struct {
	Remote fabric.Memory
	// Reaches reports whether it is the way to a peer.
	Reaches func(fabric.Peer) bool
}

// mostRemote is how many accesses to one target an origin leaves to the network before it waits.
const mostRemote = 256

type remote struct {
	network      Network
	keys         []fabric.Key // by rank, of the memory that each has exposed; nil if none has
	closeRegion  func()
	freeAccesses freelist.List[remoteAccess]
}

// expose is collective. A dynamic window exposes nothing, since an origin could not know its keys.
func (w *Window) expose(infos []memberInfo, network Network) error {
	apart := slices.ContainsFunc(infos, func(c memberInfo) bool { return c.domain != infos[0].domain || c.isolated })
	if w.Flavor == std.WIN_FLAVOR_DYNAMIC || w.Flavor == std.WIN_FLAVOR_SHARED || len(infos) == 1 || !apart ||
		!slices.ContainsFunc(infos, func(c memberInfo) bool { return c.hasRDMA }) {
		return nil
	}
	own := []fabric.Key{{}}
	if t := w.LocalMemory(); network.Remote != nil && t.Base != 0 && t.Size > 0 {
		own[0], w.closeRegion = network.Remote.Expose(fabric.Region{Use: fabric.Window, Buffer: mem.Bytes(t.Base, int(t.Size))})
	}
	w.network, w.keys = network, make([]fabric.Key, len(infos))
	err := w.Comm.Perform(func(s *sched.Schedule) {
		mine := comm.Data(s, own)
		coll.Allgather(s.Local(), mine, comm.Data(s, w.keys).Slice(0, mine.Count))
	})
	for _, l := range w.links { // of the origins that were quicker
		l.byRDMA = w.exposedHere(l.rank)
	}
	return err
}

func (w *Window) unexpose() {
	if w.closeRegion != nil {
		w.closeRegion()
		w.closeRegion = nil
	}
}

func (w *Window) peer(rank int32) fabric.Peer { return w.Comm.Local.Group.Process(int(rank)) }

func (w *Window) exposedHere(rank int32) bool {
	return w.network.Remote != nil && w.keys[rank].Valid() && w.network.Reaches(w.peer(rank))
}

// tryRemote reports whether an access has gone by RDMA. That needs every batch so far to be answered:
// then the lock is held if it was asked for, and the access overtakes nothing. The first access of an
// epoch with a lock goes in the batch that asks for it, which is a round trip fewer.
func (l *link) tryRemote(a *Access) bool {
	if !l.byRDMA || a.outside || a.Op != nil || l.batch != nil || l.unconfirmed || l.inFlight > 0 || l.locked == closed && l.targets[l.rank].mode >= shared {
		return false
	}
	local, get := a.Origin, a.Origin.Size() == 0
	if get {
		local = a.Result
	}
	data, whole := local.Contiguous()
	offset, length := a.Target.Span()
	if !whole || !a.Target.Gapless() {
		return false
	}
	if data = data[:min(int64(len(data)), length)]; len(data) == 0 {
		return true
	}
	l.network.Remote.Move(fabric.Transfer{
		Peer: l.peer(l.rank), Key: l.keys[l.rank], Offset: a.Target.Addr + uintptr(offset), Local: data, Get: get, Done: l.beginRemote(a.Completion),
	})
	if l.rdmaInFlight >= mostRemote {
		l.engine.Wait(func() bool { return l.rdmaInFlight < mostRemote })
	}
	return true
}

// A remoteAccess is one that the network has.
type remoteAccess struct {
	*link
	completion *Completion
}

func (l *link) beginRemote(c *Completion) *remoteAccess {
	r := l.freeAccesses.Take()
	*r = remoteAccess{l, c}
	l.rdmaInFlight++
	c.add(1)
	l.engine.BeginOperation()
	return r
}

// Complete implements fabric.Completion. A window does not survive a lost peer, so an access that has failed
// stays unfinished while the job ends.
func (r *remoteAccess) Complete(err error) {
	if err == nil {
		r.engine.Defer(r)
	}
}

// Run implements p2p.Task.
func (r *remoteAccess) Run() {
	l, c := r.link, r.completion
	l.freeAccesses.Put(r)
	l.rdmaInFlight--
	c.add(-1)
	l.engine.EndOperation()
}

func (l *link) awaitRemote() {
	if l.rdmaInFlight > 0 {
		l.engine.Wait(func() bool { return l.rdmaInFlight == 0 })
	}
}
