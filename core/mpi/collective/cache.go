package collective

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/mem"
)

// Programs make the same few collective calls again and again. So a call that has passed its checks keeps its
// schedule, and a later one with the same arguments runs that, in any form and with its buffers anywhere.
// A collective's method begins with cached. If that finds nothing, it checks, writes its schedule and ends with cache.

// A planKey is a call's arguments, but for its addresses.
type planKey struct {
	comm       *object.Comm
	call       planCall
	send, recv int64  // the counts
	handles    uint64 // two datatypes, or one and an operation
}

// A planCall is a check.Kind, these flags, and the root in the upper half.
type planCall uint64

const (
	sameBlock  planCall = 1 << (8 + iota) // goes to every neighbour
	withArrays                            // of which there is a copy
	unrepeatable
)

func rooted(kind check.Kind, root int) planCall { return planCall(kind) | planCall(root)<<32 }

func handlePair(a, b handle.ID) uint64 { return uint64(a)<<32 | uint64(b) }

const (
	planSetBits = 5
	planWays    = 4
)

// A planCache has the plans that are kept, and the arguments of the call that has just found none.
type planCache struct {
	sets [1 << planSetBits][planWays]*plan
	turn uint8 // picks the way to replace
	free freelist.List[plan]

	key       planKey
	addresses [2]uintptr
	arrays    arrayCopy
	warnings  uint64
}

func (k *planCache) set(c *object.Comm, call planCall, send, recv int64, handles uint64) *[planWays]*plan {
	const golden = 0x9e3779b97f4a7c15
	sum := uint64(c.Handle()) + uint64(call)<<7 + uint64(send)<<19 + uint64(recv)*3 + handles
	return &k.sets[(sum^sum>>32)*golden>>(64-planSetBits)]
}

// cached returns the request of an earlier call like this one, or nil.
func (p *Part) cached(c *object.Comm, call planCall, sendCount, recvCount int64, handles uint64, send, recv uintptr) *request.Request {
	set := p.plans.set(c, call, sendCount, recvCount, handles)
	for i := range set {
		k := set[i]
		if k != nil && k.key.matches(c, call, sendCount, recvCount, handles) && k.addresses[0] == send && k.addresses[1] == recv &&
			k.idle && k.simple && !p.args.HasCopies() {
			k.idle = false
			return k.Reopen()
		}
	}
	return p.cachedElsewhere(c, call, sendCount, recvCount, handles, send, recv)
}

func (k *planKey) matches(c *object.Comm, call planCall, send, recv int64, handles uint64) bool {
	return k.call == call && k.send == send && k.recv == recv && k.handles == handles && k.comm == c
}

// cachedElsewhere is the slower look-up, for a plan that needs a closer look, or other addresses.
func (p *Part) cachedElsewhere(c *object.Comm, call planCall, sendCount, recvCount int64, handles uint64, send, recv uintptr) *request.Request {
	w := &p.plans
	for _, k := range w.set(c, call, sendCount, recvCount, handles) {
		switch {
		case k == nil || !k.key.matches(c, call, sendCount, recvCount, handles) || !k.idle || p.args.HasCopies():
		case k.handlesEnd && k.removals != p.removals():
		case call&withArrays != 0 && !w.arrays.equals(k.arrays):
		case k.addresses[0] == send && k.addresses[1] == recv || k.move(send, recv):
			if k.idle = false; k.callbackType != nil {
				k.callbackType.RetainForCallback()
			}
			return k.Reopen()
		}
	}
	w.key.comm, w.key.call, w.key.send, w.key.recv, w.key.handles = c, call, sendCount, recvCount, handles
	w.addresses[0], w.addresses[1], w.warnings = send, recv, p.inst.Checks.CallWarnings()
	return nil
}

// removals changes whenever the handle of a datatype or operation may have come to mean another.
func (p *Part) removals() uint64 { return p.objects.Datatypes.Removals() + p.objects.Ops.Removals() }

// move makes a plan fit other buffers, unless the checks might have something to say about those.
func (k *plan) move(send, recv uintptr) bool {
	wasSend, wasRecv := k.addresses[0], k.addresses[1]
	if (send == std.IN_PLACE) != (wasSend == std.IN_PLACE) || (recv == std.IN_PLACE) != (wasRecv == std.IN_PLACE) || (send == recv) != (wasSend == wasRecv) {
		return false
	}
	sendBy, recvBy := send-wasSend, recv-wasRecv
	sends, recvs := k.regions[0].Moved(sendBy), k.regions[1].Moved(recvBy)
	if !k.movable || !ordinary(send, sends) || !ordinary(recv, recvs) || sends.Overlaps(recvs) {
		return false
	}
	k.schedule.Move(k.regions[0], sendBy, recvBy)
	k.regions[0], k.regions[1], k.addresses[0], k.addresses[1] = sends, recvs, send, recv
	k.data.Addr += recvBy
	return true
}

// ordinary reports whether a buffer is neither null nor MPI_BOTTOM, or has no data.
func ordinary(address uintptr, r sched.Region) bool {
	return r.Empty() || address >= mem.FirstAddress && r.Low >= mem.FirstAddress && r.Low < r.High
}

// cache makes k the answer to the call that cached has just missed, if it is small and drew no warning.
func (p *Part) cache(k *plan, sends, recvs sched.Region) *request.Request {
	w := &p.plans
	call := w.key.call
	if w.addresses[0] == std.IN_PLACE {
		sends, recvs = sched.Region{}, recvs.Join(sends)
	} else if w.addresses[1] == std.IN_PLACE {
		sends, recvs = sends.Join(recvs), sched.Region{}
	}
	if call&unrepeatable != 0 || call&withArrays != 0 && w.arrays.length > mostCopied || p.inst.Thorough || p.args.HasCopies() || w.warnings != p.inst.Checks.CallWarnings() ||
		max(sends.High-sends.Low, recvs.High-recvs.Low) >= args.LargeData || !k.schedule.Trim() {
		return &k.Request
	}
	k.key, k.addresses, k.cached = w.key, w.addresses, true
	k.regions[0], k.regions[1] = sends, recvs
	k.movable = ordinary(k.addresses[0], sends) && ordinary(k.addresses[1], recvs) && !sends.Overlaps(recvs)
	k.handlesEnd, k.removals = handle.ID(w.key.handles).Dynamic() || handle.ID(w.key.handles>>32).Dynamic(), p.removals()
	if k.simple = !k.handlesEnd && call&withArrays == 0; call&withArrays != 0 {
		k.arrays = append(k.arrays[:0], w.arrays.words[:w.arrays.length]...)
	}
	way := p.evict(w.set(w.key.comm, call, w.key.send, w.key.recv, w.key.handles))
	*way = k
	return &k.Request
}

// evict returns a way in a set: one that was of no use, or else each in turn.
func (p *Part) evict(set *[planWays]*plan) **plan {
	p.plans.turn++
	way := &set[p.plans.turn%planWays]
	for i, k := range set {
		if k == nil {
			return &set[i]
		}
		if k.handlesEnd && k.removals != p.removals() || k.key.comm.Freed {
			way = &set[i]
		}
	}
	k := *way
	if k.cached = false; k.idle {
		p.discard(k)
	}
	return way
}

func (p *Part) discard(k *plan) {
	if k.cached {
		set := p.plans.set(k.key.comm, k.key.call, k.key.send, k.key.recv, k.key.handles)
		set[slices.Index(set[:], k)] = nil
	}
	k.cached, k.idle, k.callbackType = false, false, nil
	k.schedule.Clear()
	p.plans.free.Put(k)
}
