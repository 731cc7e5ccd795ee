package p2p

import (
	"fmt"
	"slices"

	"dunlin/fabric"
)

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

// An Attempter waits for something that no frame brings. Whoever makes that happen calls Nudge.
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

// Nudge makes a peer, or this process, look again at whatever it is waiting for.
func (e *Engine) Nudge(peer fabric.Peer) {
	e.control(e.peer(peer), header{envelope: envelope{Kind: kindCredit}})
}

// Progress does whatever can be done without waiting, and reports whether there was anything.
func (e *Engine) Progress() bool {
	if !e.background {
		e.polls++
	}
	if e.hasNoChores() && e.inbox.Quiet() {
		return false
	}
	return e.work()
}

// hasNoChores reports whether only news in the inbox could give Progress something to do.
func (e *Engine) hasNoChores() bool {
	return e.inbox != nil && !e.inbox.Chores && len(e.blocked)|len(e.attempts)|len(e.tasks)|len(e.postponed)|e.offers == 0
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
	}
	return e.handle(p, frame)
}

// handle acts on a frame, and reports whether to go on to the next.
func (e *Engine) handle(p *peer, frame []byte) bool {
	received := false
	p.handled++
	switch kind := envelopeOf(frame).Kind; kind {
	case kindShort, kindStamped, kindSynchronous:
		received = e.onShort(p, frame)
	case kindReceived:
		e.complete(e.answered(uint32(secondOf(frame).Low)))
		return false // the next frame is likely to be a reply, which has no receive yet
	case kindQuestion, kindAnswer, kindWords:
		e.onInspection(p, frame)
	case kindEager, kindAnnounce, kindOffer:
		h := headerOf(frame)
		a := arrival{from: p, source: h.Source, tag: h.Tag, size: h.size, stamp: h.stamp, id: h.id, eager: h.Kind == kindEager, offered: h.Kind == kindOffer, ticket: h.ticket, streamed: h.streamed}
		data := frame[dataOffset:]
		received = e.onMessage(h.Context, &a, data) && int64(len(data)) == a.size
	case kindMore:
		received = e.onMore(p, frame[dataOffset:], headerOf(frame).streamed)
	case kindBulk:
		received = e.onBulk(p, frame[dataOffset:], headerOf(frame).streamed)
	case kindGrant:
		e.onGrant(p, headerOf(frame))
		return false // the data is wanted now
	case kindHelp:
		e.config.Copier.Help(p.id)
	case kindCredit:
		p.credit += headerOf(frame).size
	case kindCancel:
		e.onCancel(p, headerOf(frame))
	case kindCancelled:
		e.onCancelled(p, headerOf(frame))
	case kindNote:
		p.handled--
		e.onNote(p, frame)
	default:
		e.config.Lost(p.id, fmt.Errorf("it sent a frame of unknown kind %d: something has overwritten memory", kind))
	}
	// With no receive left, the next message is better off where it is than copied aside.
	return !received || e.posted > 0
}

func (e handler) Lost(p fabric.Peer, cause error) { e.config.Lost(p, cause) }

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
