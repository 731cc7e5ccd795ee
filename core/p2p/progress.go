package p2p

import (
	"fmt"
	"slices"

	"dunlin/core/wire"
	"dunlin/fabric"
)

// activity is the work that is under way.
type activity struct {
	busy        int    // things that need polling
	posted      int    // receives that have not matched
	shortcuts   uint32 // calls that may have done without Progress
	committed   int    // frames sent, to tell progress from idleness
	tasks       []Task
	attempts    []Attempter
	outsideWork int // buffers that the fabric has, and other work that ends by itself
}

// A Task is work that follows from finished requests, such as the next round of a collective.
// It runs between polls, and may release the lock.
type Task interface{ Run() }

// Defer runs t once during progress.
func (e *Engine) Defer(t Task) {
	e.tasks = append(e.tasks, t)
	e.busy++
}

// Withdraw undoes Defer, unless t has run.
func (e *Engine) Withdraw(t Task) {
	for i := len(e.tasks) - 1; i >= 0; i-- {
		if e.tasks[i] == t {
			e.tasks = append(e.tasks[:i], e.tasks[i+1:]...)
			e.busy--
			return
		}
	}
}

// An Attempter waits for something that no frame brings. Whoever makes that happen calls WakePeer.
type Attempter interface {
	// Attempt reports whether the wait is over. It keeps the lock.
	Attempt() bool
}

// Retry calls a during progress until it succeeds.
func (e *Engine) Retry(a Attempter) {
	e.attempts = append(e.attempts, a)
	e.busy++
}

func (e *Engine) attempt() (succeeded bool) {
	for i := 0; i < len(e.attempts); i++ {
		if e.attempts[i].Attempt() {
			e.attempts, succeeded = slices.Delete(e.attempts, i, i+1), true
			e.busy--
			i--
		}
	}
	return succeeded
}

// WakePeer makes a peer, or this process, look again at whatever it is waiting for.
func (e *Engine) WakePeer(peer fabric.Peer) {
	e.sendHeader(e.peer(peer), wire.Header{Envelope: wire.Envelope{Kind: wire.Credit}})
}

// Progress does whatever can be done without waiting, and reports whether there was anything.
func (e *Engine) Progress() bool {
	if !e.background {
		e.polls++
	}
	if e.onlyInbox() && e.inbox.Quiet() {
		return false
	}
	return e.work()
}

// onlyInbox reports whether only a frame in the inbox could give Progress something to do.
func (e *Engine) onlyInbox() bool {
	return e.inbox != nil && !e.inbox.IdleWork && len(e.blocked)|len(e.attempts)|len(e.tasks)|len(e.postponed)|e.offers == 0
}

func (e *Engine) work() bool {
	before := e.committed
	if !e.background && len(e.postponed) > 0 {
		e.busy += len(e.postponed)
		e.tasks, e.postponed = append(e.tasks, e.postponed...), e.postponed[:0]
	}
	worked := e.fabric.Poll(handler{e}) > 0
	if len(e.blocked) > 0 {
		e.flushBlocked()
	}
	if len(e.attempts) > 0 {
		worked = e.attempt() || worked
	}
	for last := len(e.tasks) - 1; last >= 0; last = len(e.tasks) - 1 {
		task := e.tasks[last]
		e.tasks = e.tasks[:last]
		e.busy--
		task.Run()
		worked = true
	}
	return worked || e.committed != before || e.offers > 0 && e.considerOffers()
}

// handler keeps fabric.Handler's methods out of the engine's interface.
type handler struct{ *Engine }

func (e handler) Frame(from fabric.Peer, frame []byte) bool {
	p := e.peer(from)
	if p.link != nil {
		p.link.Anticipate()
	} else if !p.connected { // it has connected to this process, so that is cheap, and it may have a ring
		e.connect(p)
	}
	return e.handle(p, frame)
}

// handle acts on a frame, and reports whether to go on to the next.
func (e *Engine) handle(p *peer, frame []byte) bool {
	var received bool
	switch kind := wire.EnvelopeOf(frame).Kind; {
	case kind <= wire.ShortSync && kind >= wire.Short:
		p.handled++
		received = e.onShort(p, frame)
	case kind == wire.Ack:
		p.handled++
		e.complete(e.answered(wire.IDOf(frame)))
		return false // the next frame is likely to be a reply, which has no receive yet
	case kind == wire.Control:
		e.onControl(p, frame)
	default:
		p.handled++
		if received = e.onHeader(p, frame); kind == wire.CTS {
			return false // the data is wanted now
		}
	}
	// With no receive left, the next message is better off where it is than copied aside.
	return !received || e.posted > 0
}

// onHeader handles a frame that has a wire.Header, and reports whether that finished a receive.
func (e *Engine) onHeader(p *peer, frame []byte) (received bool) {
	switch kind := wire.EnvelopeOf(frame).Kind; kind {
	case wire.Eager:
		h, data := wire.HeaderOf(frame), frame[wire.HeaderSize:]
		a := arrival{from: p, source: h.Source, tag: h.Tag, size: h.Size, signature: h.Signature, id: h.ID, eager: true, streamed: h.Streamed}
		return e.onMessage(h.Context, &a, data) && int64(len(data)) == a.size
	case wire.RTS, wire.Offer:
		h := wire.HeaderOf(frame)
		a := arrival{from: p, source: h.Source, tag: h.Tag, size: h.Size, signature: h.Signature, id: h.ID, offered: kind == wire.Offer, key: wire.KeyOf(frame)}
		return e.onMessage(h.Context, &a, nil) && a.size == 0
	case wire.EagerData:
		return e.onEagerData(p, frame[wire.HeaderSize:], wire.HeaderOf(frame).Streamed)
	case wire.Data:
		return e.onData(p, frame[wire.HeaderSize:], wire.HeaderOf(frame).Streamed)
	case wire.CTS:
		e.onCTS(p, frame)
	case wire.Credit:
		p.credit += wire.HeaderOf(frame).Size
	case wire.Cancel:
		e.onCancel(p, wire.HeaderOf(frame))
	case wire.Cancelled:
		e.onCancelled(p, wire.HeaderOf(frame))
	default:
		e.config.Lost(p.id, fmt.Errorf("it sent a frame of unknown kind %d: something has overwritten memory", kind))
	}
	return false
}

// Aborted leaves a program that is running alone, since it may be about to print why the job failed.
func (e handler) Aborted(status int) {
	if !e.background {
		e.config.Aborted(status)
	}
}

// BeginOperation notes that something above the engine needs progress until EndOperation.
func (e *Engine) BeginOperation() { e.busy++ }

// EndOperation ends what BeginOperation began, and wakes any thread that waits for it.
func (e *Engine) EndOperation() {
	e.busy--
	e.Notify()
}
