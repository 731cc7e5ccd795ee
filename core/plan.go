package core

import (
	"slices"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/mem"
)

// Programs make the same few collective calls again and again. So a call that has passed its checks keeps its
// schedule, and a later one with the same arguments runs that, in any form and with its buffers anywhere.
// A collective's method begins with repeat. If that finds nothing, it checks, writes and ends with keep.

// A callPlan, or plan, is a collective's request and schedule.
type callPlan struct {
	key        planKey
	addresses  [2]uintptr // of the send and receive buffers, as the program passed them
	kept       bool       // in its set
	idle       bool       // and free for another call
	simple     bool       // such a call needs no more than the same key and addresses
	movable    bool       // to other addresses
	handlesEnd bool       // it has some that the program can free
	removals   uint64     // when it was kept
	regions    [2]sched.Region
	arrays     []uint32  // what was noted of its arrays
	shown      *Datatype // see Request.shown

	request  Request
	schedule sched.Schedule

	// A broadcast's, to write it again.
	data datatype.Buffer
	root int
}

// A planKey is a call's arguments, but for its addresses.
type planKey struct {
	comm       *Comm
	call       planCall
	send, recv int64  // the counts
	handles    uint64 // two datatypes, or one and an operation
}

// A planCall is a check.Kind, these flags, and the root in the upper half.
type planCall uint64

const (
	sameBlock  planCall = 1 << (8 + iota) // goes to every neighbour
	withArrays                            // that have been noted
	unrepeatable
)

func rooted(kind check.Kind, root int) planCall { return planCall(kind) | planCall(root)<<32 }

func handlePair(a, b handle.ID) uint64 { return uint64(a)<<32 | uint64(b) }

const (
	planSetBits = 5
	planWays    = 4
)

// plans are the kept ones, and the call that has just found none.
type plans struct {
	sets  [1 << planSetBits][planWays]*callPlan
	turn  uint8 // picks the way to replace
	spare freelist.List[callPlan]

	key       planKey
	addresses [2]uintptr
	arrays    noted
	excuses   uint64
}

func (k *plans) set(c *Comm, call planCall, send, recv int64, handles uint64) *[planWays]*callPlan {
	const golden = 0x9e3779b97f4a7c15
	sum := uint64(c.id) + uint64(call)<<7 + uint64(send)<<19 + uint64(recv)*3 + handles
	return &k.sets[(sum^sum>>32)*golden>>(64-planSetBits)]
}

// repeat returns the request of an earlier call like this one, or nil.
func (p *Process) repeat(c *Comm, call planCall, sendCount, recvCount int64, handles uint64, send, recv uintptr) *Request {
	set := p.plans.set(c, call, sendCount, recvCount, handles)
	for i := range set {
		k := set[i]
		if k != nil && k.key.matches(c, call, sendCount, recvCount, handles) && k.addresses[0] == send && k.addresses[1] == recv &&
			k.idle && k.simple && len(p.copies) == 0 {
			k.idle = false
			c.Retain()
			return &k.request
		}
	}
	return p.adapt(c, call, sendCount, recvCount, handles, send, recv)
}

func (k *planKey) matches(c *Comm, call planCall, send, recv int64, handles uint64) bool {
	return k.call == call && k.send == send && k.recv == recv && k.handles == handles && k.comm == c
}

// adapt is repeat for a plan that needs a closer look, or other addresses.
func (p *Process) adapt(c *Comm, call planCall, sendCount, recvCount int64, handles uint64, send, recv uintptr) *Request {
	w := &p.plans
	for _, k := range w.set(c, call, sendCount, recvCount, handles) {
		switch {
		case k == nil || !k.key.matches(c, call, sendCount, recvCount, handles) || !k.idle || len(p.copies) > 0:
		case k.handlesEnd && k.removals != p.removals():
		case call&withArrays != 0 && !w.arrays.equals(k.arrays):
		case k.addresses[0] == send && k.addresses[1] == recv || k.move(send, recv):
			if k.idle = false; k.shown != nil {
				k.request.show(k.shown)
			}
			c.Retain()
			return &k.request
		}
	}
	w.key.comm, w.key.call, w.key.send, w.key.recv, w.key.handles = c, call, sendCount, recvCount, handles
	w.addresses[0], w.addresses[1], w.excuses = send, recv, p.checks.CallWarnings()
	return nil
}

// removals changes whenever the handle of a datatype or operation may have come to mean another.
func (p *Process) removals() uint64 { return p.Datatypes.Removals() + p.Ops.Removals() }

// move makes a plan fit other buffers, unless the checks might have something to say about those.
func (k *callPlan) move(send, recv uintptr) bool {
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

// keep makes r the answer to the call that repeat has just missed, if it is small and drew no warning.
func (p *Process) keep(r *Request, sends, recvs sched.Region) *Request {
	k, w := r.plan, &p.plans
	call := w.key.call
	if w.addresses[0] == std.IN_PLACE {
		sends, recvs = sched.Region{}, recvs.Join(sends)
	} else if w.addresses[1] == std.IN_PLACE {
		sends, recvs = sends.Join(recvs), sched.Region{}
	}
	if call&unrepeatable != 0 || call&withArrays != 0 && w.arrays.length > mostNoted || p.thorough || len(p.copies) > 0 || w.excuses != p.checks.CallWarnings() ||
		max(sends.High-sends.Low, recvs.High-recvs.Low) >= largeData || !k.schedule.Trim() {
		return r
	}
	k.key, k.addresses, k.kept, k.shown = w.key, w.addresses, true, r.shown
	k.regions[0], k.regions[1] = sends, recvs
	k.movable = ordinary(k.addresses[0], sends) && ordinary(k.addresses[1], recvs) && !sends.Overlaps(recvs)
	k.handlesEnd, k.removals = handle.ID(w.key.handles).Dynamic() || handle.ID(w.key.handles>>32).Dynamic(), p.removals()
	if k.simple = !k.handlesEnd && call&withArrays == 0; call&withArrays != 0 {
		k.arrays = append(k.arrays[:0], w.arrays.words[:w.arrays.length]...)
	}
	way := p.vacate(w.set(w.key.comm, call, w.key.send, w.key.recv, w.key.handles))
	*way = k
	return r
}

// vacate returns a way in a set: one that was of no use, or else each in turn.
func (p *Process) vacate(set *[planWays]*callPlan) **callPlan {
	p.plans.turn++
	way := &set[p.plans.turn%planWays]
	for i, k := range set {
		if k == nil {
			return &set[i]
		}
		if k.handlesEnd && k.removals != p.removals() || k.key.comm.freed {
			way = &set[i]
		}
	}
	k := *way
	if k.kept = false; k.idle {
		p.discardPlan(k)
	}
	return way
}

// endPlan follows the end of a plan's request.
func (p *Process) endPlan(k *callPlan) {
	if k.kept && k.schedule.Repeatable() {
		k.schedule.Check.Leave()
		k.idle, k.request.operation = true, collective
	} else {
		p.discardPlan(k)
	}
}

func (p *Process) discardPlan(k *callPlan) {
	if k.kept {
		set := p.plans.set(k.key.comm, k.key.call, k.key.send, k.key.recv, k.key.handles)
		set[slices.Index(set[:], k)] = nil
	}
	k.kept, k.idle = false, false
	k.schedule.Clear()
	p.plans.spare.Put(k)
}

// newCollective returns a request and its empty schedule.
func (p *Process) newCollective(c *Comm) (*Request, *sched.Schedule) {
	k := p.plans.spare.Take()
	r, s := &k.request, &k.schedule
	if r.plan == nil {
		r.process, r.plan, r.schedule, s.OnDone = p, k, s, r
	}
	c.Draft(s)
	return r.use(collective, c), s
}

// performKept is Perform for the request of a plan that is kept, and so has nothing unusual about it.
func (p *Process) performKept(r *Request) error {
	c, s := r.comm, r.schedule
	if s.IsLocal() {
		s.PerformLocal()
	} else {
		c.Enter(s, check.Blocking)
		s.Perform()
	}
	if err := s.Err(); err != nil || r.shown != nil {
		if p.recycle(r); err != nil {
			return commError{err, c}
		}
		return nil
	}
	p.engine.Release(c.Context)
	p.endPlan(r.plan)
	return nil
}
