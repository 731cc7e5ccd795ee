//go:build cgo

package verbs

import (
	"errors"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/verbs/ibv"
)

// completionsPerReceive sizes the completion queue. The part that receives cannot fill is for sends.
const completionsPerReceive = 8

var errNoSharedQueue = errors.New("the device has no shared receive queues")

type receiver struct {
	completions [ibv.ListLength]ibv.Completion
	reposts     ibv.Receives
	inbox       fifo.Queue[arrival]
	finished    fifo.Queue[fabric.Finished]
	steps       int  // made with bulk data, since the last Poll
	listening   bool // the next completion wakes the progress thread
}

// An arrival is a frame that no handler has seen.
type arrival struct {
	from   *link
	frame  []byte
	buffer slot // or else it is from spill
}

func (f *Fabric) openQueues() (err error) {
	if f.cq, err = f.device.NewCQ(completionsPerReceive*f.incoming.count, f.channel); err != nil {
		return err
	}
	if f.srq, err = f.device.NewSRQ(f.incoming.count); err != nil {
		return err
	}
	f.signals, f.free, f.scratch = completionsPerReceive/2*f.incoming.count, f.outgoing.slots(), make([]byte, bufferSize)
	for _, s := range f.incoming.slots() {
		if err := f.repost(s); err != nil {
			return err
		}
	}
	return errors.Join(f.reposts.Share(f.srq), f.watchLevel())
}

func (f *Fabric) watchLevel() error { return f.srq.WarnBelow(max(f.incoming.count/4, 1)) }

func (f *Fabric) repost(s slot) error {
	f.reposts.Add(uint64(s), span(f.incoming.at(s), f.region))
	if f.reposts.Len() < f.incoming.count/16 {
		return nil
	}
	return f.reposts.Share(f.srq)
}

// Poll implements fabric.Fabric.
func (f *Fabric) Poll(h fabric.Handler) (count int) {
	f.Thread.Lock()
	if f.inbox.Len() == 0 {
		f.catchUp(f.Wakeup().Armed())
	}
	for count, f.steps = f.steps, 0; f.finished.Len() > 0; count++ {
		finished := f.finished.Pop()
		f.Thread.Unlock()
		finished.Done.Complete(finished.Err)
		f.Thread.Lock()
	}
	for left, more := f.inbox.Len(), true; left > 0 && more && f.inbox.Len() > 0; left-- {
		a := f.inbox.Pop()
		if !a.from.dropped {
			f.Thread.Unlock()
			more = h.Frame(a.from.peer, a.frame)
			f.Thread.Lock()
			count++
		}
		f.consume(&a)
	}
	f.Thread.Unlock()
	if count == 0 {
		f.Deliver(h)
	}
	return count
}

func (f *Fabric) consume(a *arrival) {
	if a.buffer == noSlot {
		f.spill.Put(a.frame)
	} else {
		f.check(f.repost(a.buffer))
	}
	if a.from.owed++; 2*a.from.owed >= f.credits {
		f.advance(a.from)
	}
}

// finish leaves a completion, which may be nil, for Poll.
func (f *Fabric) finish(done fabric.Completion, err error) {
	if done != nil {
		f.finished.Push(fabric.Finished{Done: done, Err: err})
	}
}

// catchUp empties the completion queue. With listen, any later completion wakes the rank.
// So it does while messages are queued, since the program may have left them behind.
func (f *Fabric) catchUp(listen bool) {
	if (listen || f.queued > 0) && !f.listening {
		f.listening = true
		f.check(f.cq.Notify())
	}
	for {
		batch, err := f.cq.Poll(f.completions[:])
		if f.check(err); len(batch) == 0 {
			return
		}
		for i := range batch {
			f.onCompletion(&batch[i])
		}
		if f.resumeStalled(); len(batch) < len(f.completions) {
			return
		}
	}
}

func (f *Fabric) onCompletion(c *ibv.Completion) {
	if c.ID&fromSend == 0 {
		f.onReceived(c)
		return
	}
	switch l := f.links[c.ID&^fromSend]; {
	case l.ended:
	case c.Status != ibv.Success:
		f.onFailure(l, c)
	default:
		f.onSent(l)
	}
}

func (f *Fabric) onReceived(c *ibv.Completion) {
	l, s := f.byQP[c.QP], slot(c.ID)
	switch kind := c.Immediate & (1<<creditShift - 1); {
	case l.ended:
	case c.Status != ibv.Success:
		f.onFailure(l, c)
	default:
		f.confirm(l)
		l.credits += int(c.Immediate >> creditShift)
		switch kind {
		case kindFrame:
			f.inbox.Push(arrival{l, f.incoming.at(s)[:c.Length], s})
			f.advance(l)
			return
		case kindPiece:
			f.onPiece(l, f.incoming.at(s)[:c.Length])
		case kindChunkCTS:
			f.onChunkCTS(l, f.incoming.at(s))
		case kindWritten:
			f.onChunk(l)
		case kindGoodbye:
			f.onGoodbye(l)
		}
		f.advance(l)
	}
	f.check(f.repost(s))
}

// onChannel runs on the progress thread.
func (f *Fabric) onChannel() {
	for {
		cq, err := f.device.NextNotice(f.channel)
		if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				f.abandon(int(f.channel.FD), err)
			}
			break
		}
		if cq == f.cq {
			f.listening = false
		} else {
			f.check(cq.Notify())
			f.readMail()
		}
	}
	f.catchUp(false)
	f.Wakeup().Wake()
}

// replenish frees the receive buffers of a rank that is not polling. Peers' credits may add up to more than
// there are, and a message that finds none is sent again and again, while it holds a buffer of its sender's.
func (f *Fabric) replenish() {
	f.check(f.watchLevel()) // first, since a queue that is empty already causes no event
	f.catchUp(false)
	for waiting := f.inbox.All(); len(waiting) > 0; waiting = waiting[:len(waiting)-1] {
		a := &waiting[len(waiting)-1]
		if a.buffer == noSlot {
			break
		}
		frame := f.spill.Get(len(a.frame))
		copy(frame, a.frame)
		f.check(f.repost(a.buffer))
		a.frame, a.buffer = frame, noSlot
	}
	f.check(f.reposts.Share(f.srq))
	f.Wakeup().Wake()
}
