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

// Over a fabric.Remote, a contiguous put or get goes by RDMA and the target takes no part. Locks and
// accumulates stay with the batches, so that they remain atomic with those of the target's own host.

// A Network is the RDMA that a process has. The zero Network is none.
type Network struct {
	fabric.Remote
	// Reaches reports whether it is the way to a peer.
	Reaches func(fabric.Peer) bool
}

// mostRemote is how many accesses to one target an origin leaves to the network before it waits.
const mostRemote = 256

// An exposure is where a member's memory is for RDMA. Its base is 0 if it has none.
type exposure struct {
	base uintptr
	key  uint32
}

type remote struct {
	network    Network
	exposures  []exposure // by rank; nil if there are none
	hide       func()
	freeRemote freelist.List[remoteAccess]
}

// expose is collective. A dynamic window has no exposure, since an origin could not know its keys.
func (w *Window) expose(infos []memberInfo, network Network) error {
	apart := slices.ContainsFunc(infos, func(c memberInfo) bool { return c.domain != infos[0].domain || c.isolated })
	if w.Flavor == std.WIN_FLAVOR_DYNAMIC || w.Flavor == std.WIN_FLAVOR_SHARED || len(infos) == 1 || !apart ||
		!slices.ContainsFunc(infos, func(c memberInfo) bool { return c.hasRDMA }) {
		return nil
	}
	own := []exposure{{}}
	if t := w.LocalMemory(); network.Remote != nil && t.Base != 0 && t.Size > 0 {
		if own[0].key, w.hide = network.Expose(mem.Bytes(t.Base, int(t.Size))); w.hide != nil {
			own[0].base = t.Base
		}
	}
	w.network, w.exposures = network, make([]exposure, len(infos))
	err := w.Comm.Perform(func(s *sched.Schedule) {
		mine := comm.Data(s, own)
		coll.Allgather(s.Local(), mine, comm.Data(s, w.exposures).Slice(0, mine.Count))
	})
	for _, l := range w.links { // of the origins that were quicker
		l.byRDMA = w.exposedHere(l.rank)
	}
	return err
}

func (w *Window) unexpose() {
	if w.hide != nil {
		w.hide()
		w.hide = nil
	}
}

func (w *Window) peer(rank int32) fabric.Peer { return w.Comm.Local.Group.Process(int(rank)) }

func (w *Window) exposedHere(rank int32) bool {
	return w.network.Remote != nil && w.exposures[rank].base != 0 && w.network.Reaches(w.peer(rank))
}

// tryRemote reports whether an access has gone by RDMA. That needs every batch so far to be answered:
// then the lock is held if it was asked for, and the access overtakes nothing. The first access of an
// epoch with a lock goes in the batch that asks for it, which is a round trip fewer.
func (l *link) tryRemote(a *Access) bool {
	if !l.byRDMA || a.outside || a.Op != nil || l.batch != nil || l.unconfirmed || l.inFlight > 0 || l.locked == closed && l.targets[l.rank].mode >= shared {
		return false
	}
	local, move := a.Origin, fabric.Remote.Put
	if a.Origin.Size() == 0 {
		local, move = a.Result, fabric.Remote.Get
	}
	data, whole := local.Contiguous()
	offset, length := a.Target.Span()
	if !whole || !a.Target.Gapless() {
		return false
	}
	if data = data[:min(int64(len(data)), length)]; len(data) == 0 {
		return true
	}
	at := l.exposures[l.rank]
	move(l.network.Remote, l.peer(l.rank), data, at.base+a.Target.Addr+uintptr(offset), at.key, l.beginRemote(a.Completion))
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
	r := l.freeRemote.Take()
	*r = remoteAccess{l, c}
	l.rdmaInFlight++
	c.add(1)
	l.engine.BeginOperation()
	return r
}

// Complete implements fabric.Completion.
func (r *remoteAccess) Complete() { r.engine.Defer(r) }

// Run implements p2p.Task.
func (r *remoteAccess) Run() {
	l, c := r.link, r.completion
	l.freeRemote.Put(r)
	l.rdmaInFlight--
	c.add(-1)
	l.engine.EndOperation()
}

func (l *link) awaitRemote() {
	if l.rdmaInFlight > 0 {
		l.engine.Wait(func() bool { return l.rdmaInFlight == 0 })
	}
}
