package p2p

import (
	"unsafe"

	"dunlin/fabric"
)

// This file is what core/check needs from the engine: a look at messages that find no receive, and a
// way to ask another process about one.

// The kinds of frame for that.
const (
	kindStamped  = 0x80 + iota // kindShort with a stamp
	kindQuestion               // what is your site id? 0 asks for nothing but the answer
	kindAnswer                 // to question 0
	kindWords                  // to any other, whose site is in the tag
)

const stampedSize = envelopeSize + int(unsafe.Sizeof(Stamp{}))

func stampOf(frame []byte) *Stamp {
	return (*Stamp)(unsafe.Pointer(unsafe.SliceData(frame[envelopeSize:stampedSize])))
}

// A Sighting is a message as its receiver sees it.
type Sighting struct {
	Stamp
	From        fabric.Peer
	Source, Tag int32
	Size        int64
}

func (a *arrival) sighting() Sighting { return Sighting{a.stamp, a.from.id, a.source, a.tag, a.size} }

// Sighting returns the message that a finished receive took.
func (r *Request) Sighting() Sighting {
	return Sighting{r.seen, r.sender, r.Status.Source, r.Status.Tag, r.Status.Bytes + r.Status.Dropped}
}

// An Inspector watches a process's traffic. Its methods are called in the middle of progress.
type Inspector interface {
	// Dropped gets a message that no receive can take any more, since its context has been freed.
	Dropped(context uint32, channel Channel, m Sighting)
	// Stalled says that a wait has lasted long enough to be a deadlock.
	Stalled()
	// Failing reports whether it is about to end the job.
	Failing() bool
	// Questioned must lead to a call of Answer.
	Questioned(by fabric.Peer, site uint16)
	// Answered gets what another process says about one of its sites.
	Answered(by fabric.Peer, site uint16, words string)
}

// An Auditor judges a context's collective messages that have no receive yet, or none at all.
type Auditor interface{ Unmatched(m Sighting) }

func (a *arrival) collective() bool { return a.stamp.Call > MessageCall }

// matchingTag returns the tag of the receives that can take a message.
func (e *Engine) matchingTag(a *arrival) int32 {
	if e.Retag == nil {
		return a.tag
	}
	return e.Retag(a.stamp, a.tag)
}

// HoldsCollective reports whether any collective message is without a receive.
func (e *Engine) HoldsCollective() bool { return e.heldCollective > 0 }

func (e *Engine) dropped(id uint32, a *arrival) {
	if channel := Channel(id) % channels; e.Inspector != nil {
		e.Inspector.Dropped(id-uint32(channel), channel, a.sighting())
	}
}

// Held yields a channel's messages that have no receive, oldest first.
func (c *Context) Held(channel Channel, yield func(Sighting) bool) {
	if q := c.queues[channel]; q != nil {
		q.Messages(func(m *Message) bool { return yield(m.sighting()) })
	}
}

// Ask has a process describe one of its sites, when it next makes progress.
func (e *Engine) Ask(p fabric.Peer, site uint16) {
	e.control(e.peer(p), header{envelope: envelope{Kind: kindQuestion}, id: uint32(site)})
}

// Answer replies to Ask, unless the link is full.
func (e *Engine) Answer(to fabric.Peer, site uint16, words string) {
	p := e.connected(to)
	if frame := e.fabric.Reserve(to, min(envelopeSize+len(words), e.maxFrame)); frame != nil {
		*envelopeOf(frame) = envelope{Kind: kindWords, Tag: int32(site)}
		copy(frame[envelopeSize:], words)
		e.commit(p)
	}
}

// AwaitDelivery returns once every stamped message that has gone to one of the first peers has arrived.
// Frames stay in order, so the answer to a later one proves it.
func (e *Engine) AwaitDelivery(peers int) {
	for _, p := range e.peers[:peers] {
		if p != nil && p.stamped {
			p.stamped = false
			e.unanswered++
			e.Ask(p.id, 0)
		}
	}
	e.WaitFor(func() bool { return e.unanswered == 0 }, func(*Needs) {}) // a rank that is ending has no needs to state
}

// onInspection handles the frames of this file that are not messages.
func (e *Engine) onInspection(p *peer, frame []byte) {
	switch first := envelopeOf(frame); {
	case first.Kind == kindAnswer:
		e.unanswered--
	case first.Kind == kindWords:
		e.Inspector.Answered(p.id, uint16(first.Tag), string(frame[envelopeSize:]))
	case headerOf(frame).id != 0:
		e.Inspector.Questioned(p.id, uint16(headerOf(frame).id))
	case !e.Inspector.Failing(): // else the peer must stay, to be asked about its side
		e.control(p, header{envelope: envelope{Kind: kindAnswer}})
	}
}
