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
func (f *Fabric) progress() (news bool) {
	if f.unreaped = 0; f.broken {
		return false
	}
	n, err := f.endpoint.turn()
	f.check(err)
	f.events += uint64(n)
	for i := 0; i < n && !f.broken; i++ {
		t, length, context, err := f.endpoint.finished(i)
		if f.check(err); err != nil {
			break
		}
		switch o := f.operations[context]; o.role {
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
			news = true
		default:
			f.retire(o)
			news = news || f.closing
		}
	}
	return news
}

// ringIf also rings for the inbox.
func (f *Fabric) ringIf(news bool) {
	if news || f.handled < len(f.inbox) {
		f.setup.Wakeup.Wake()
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
		f.inbox = append(f.inbox, l.early[next])
		l.early = slices.Delete(l.early, next, next+1)
		l.received++
	}
}

func (f *Fabric) onControl(l *link, t tag) {
	if !l.heard {
		l.heard = true
		f.unanswered--
	}
	switch t & kindMask {
	case kindCredit:
		l.credit += int(t.number())
	case kindGoodbye:
		l.heardGoodbye = true
	default:
		f.aborted = new(int(int32(t.number())))
	}
}

// retire follows a send, or the receive of a piece.
func (f *Fabric) retire(o *operation) {
	if o.role != receivesBulk {
		o.link.sending--
	}
	if o.whole != nil {
		if o.whole.pieces--; o.whole.pieces == 0 {
			f.inbox = append(f.inbox, o.whole)
			f.transfers--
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
	news := f.progress()
	for most, more := len(f.inbox)-f.handled, true; more && steps < most && f.handled < len(f.inbox); steps++ {
		o := f.inbox[f.handled]
		f.handled++
		f.lock.Unlock()
		if o.role == standsForWhole {
			o.done.Complete()
		} else {
			more = h.Frame(o.link.peer, o.memory)
		}
		f.lock.Lock()
		f.release(o)
	}
	if f.handled >= len(f.inbox)-f.handled {
		f.inbox, f.handled = f.inbox[:copy(f.inbox, f.inbox[f.handled:])], 0
	}
	f.ringIf(news)
	aborted, rouse := f.aborted, steps == 0 && f.wantsPump()
	f.lock.Unlock()
	if rouse {
		f.nap.Wake()
	}
	if aborted != nil && steps == 0 {
		h.Aborted(*aborted)
	}
	return steps
}

// release follows the handling of something from the inbox.
func (f *Fabric) release(o *operation) {
	if o.role == standsForWhole {
		f.recycle(o)
		return
	}
	// What stays owed still leaves the sender room for the largest frame.
	l := o.link
	if l.owed += cost(len(o.memory)); l.owed >= window/4 && !l.heardGoodbye {
		f.control(l, kindCredit, uint32(l.owed))
		l.owed = 0
	}
	o.memory = o.memory[:maxFrame]
	f.receive(o, kindFrame, kindMask)
}
