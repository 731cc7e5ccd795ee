//go:build cgo

package psm2

import (
	"fmt"
	"slices"

	"dunlin/fabric"
)

// All peers share the posted receives. When none is free the library holds what comes, up to each peer's window.
// Controls have receives of their own, so they get through while frames wait for the program.
const frameReceives, controlReceives = 32, 8

func (f *Fabric) listen() {
	for room := range slices.Chunk(make([]byte, frameReceives*maxFrame), maxFrame) {
		f.receive(f.newOperation(receivesFrame, nil, room), kindFrame, kindMask)
	}
	for range controlReceives {
		f.receive(f.newOperation(receivesControl, nil, nil), anyControl, anyControl)
	}
}

func (f *Fabric) receive(o *operation, t, mask tag) {
	if !f.broken {
		f.check(f.endpoint.receive(t, mask, o.memory, o.context))
	}
}

// progress polls the library, and leaves in the inbox what is for Poll. It reports whether there is
// anything else that a sleeper may be waiting for.
func (f *Fabric) progress() (wake bool) { return f.reap(f.turn()) }

// turn polls the library, and returns the number of operations that have finished.
func (f *Fabric) turn() int {
	if f.unreaped = 0; f.broken {
		return 0
	}
	n, err := f.endpoint.turn()
	f.check(err)
	f.events += uint64(n)
	return n
}

// reap handles them. The first message from a peer makes it connect, and so wait for that peer.
func (f *Fabric) reap(n int) (wake bool) {
	for i := 0; i < n && !f.broken; i++ {
		t, length, context, err := f.endpoint.finished(i)
		if f.check(err); err != nil {
			break
		}
		switch o := f.operations[context-1]; o.role {
		case receivesFrame:
			if o.link = f.hear(t.from()); o.link != nil {
				o.memory, o.number = o.memory[:length], t.number()
				f.onFrame(o)
			}
		case receivesControl:
			f.receive(o, anyControl, anyControl)
			if l := f.hear(t.from()); l != nil {
				f.onControl(l, t)
			}
			wake = true
		default:
			f.retire(o)
			wake = wake || f.closing
		}
	}
	return wake
}

// wakeIf also wakes the rank if Poll has something to hand over.
func (f *Fabric) wakeIf(wake bool) {
	if wake || f.inbox.Len()+f.finished.Len() > 0 {
		f.Wakeup().Wake()
	}
}

// hear returns the link to a peer that has sent something, or nil if the job is ending.
func (f *Fabric) hear(p fabric.Peer) *link {
	l, err := f.linkTo(p)
	if err != nil {
		f.fail(fmt.Errorf("cannot talk to rank %d: %w", p, err))
	}
	return l
}

// onFrame restores the order, since a short message can finish before a long one that matched earlier.
func (f *Fabric) onFrame(o *operation) {
	l := o.link
	l.early = append(l.early, o)
	for {
		next := slices.IndexFunc(l.early, func(o *operation) bool { return o.number == l.received })
		if next < 0 {
			return
		}
		f.inbox.Push(l.early[next])
		l.early = slices.Delete(l.early, next, next+1)
		l.received++
	}
}

func (f *Fabric) markHeard(l *link) {
	if !l.heard {
		l.heard = true
		f.unanswered--
	}
}

func (f *Fabric) onControl(l *link, t tag) {
	f.markHeard(l)
	switch t & kindMask {
	case kindCredit:
		l.credit += int(t.number())
	case kindGoodbye:
		l.heardGoodbye = true
	default:
		f.HeardAbort(int(int32(t.number())))
	}
}

// retire follows a send, or the receive of a piece.
func (f *Fabric) retire(o *operation) {
	if o.role != receivesBulk {
		o.link.sending--
	}
	if o.whole != nil {
		if o.whole.pieces--; o.whole.pieces == 0 {
			f.finish(o.whole, nil)
			f.recycle(o.whole)
		}
	} else if o.memory != nil {
		f.pool.Put(o.memory)
	}
	f.recycle(o)
}

// Poll implements fabric.Fabric. Frames come in the order of their arrival, and windows keep that fair.
func (f *Fabric) Poll(h fabric.Handler) (steps int) {
	f.polls.Add(1)
	f.lock.Lock()
	wake := f.progress()
	for ; f.finished.Len() > 0; steps++ {
		finished := f.finished.Pop()
		f.lock.Unlock()
		finished.Done.Complete(finished.Err)
		f.lock.Lock()
	}
	for left, more := f.inbox.Len(), true; more && left > 0 && f.inbox.Len() > 0; left-- {
		o := f.inbox.Pop()
		if o.link.loss == nil {
			f.lock.Unlock()
			more = h.Frame(o.link.peer, o.memory)
			f.lock.Lock()
			steps++
		}
		f.release(o)
	}
	f.wakeIf(wake)
	hurry := steps == 0 && f.aboutToSleep()
	f.lock.Unlock()
	if hurry {
		f.pollSoon()
	}
	if steps == 0 {
		f.Deliver(h)
	}
	return steps
}

// release follows the handling of a frame.
func (f *Fabric) release(o *operation) {
	// What stays owed still leaves the sender room for the largest frame.
	l := o.link
	if l.owed += cost(len(o.memory)); l.owed >= window/4 && !l.heardGoodbye {
		f.sendControl(l, kindCredit, uint32(l.owed))
		l.owed = 0
	}
	o.link, o.memory = nil, o.memory[:maxFrame]
	f.receive(o, kindFrame, kindMask)
}
