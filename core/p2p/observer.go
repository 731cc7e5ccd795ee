package p2p

import (
	"time"

	"dunlin/core/wire"
	"dunlin/fabric"
)

// Diagnosis (core/check, core/deadlock/watch and the profile) follows the engine in three ways: the Observer in
// this file, the plain data in snapshot.go, and SendControl. observer_test.go lists what else it may use.

// An Observer is the functions that the engine calls on its slow paths. Set them before any traffic. Any may be nil.
// They run under the lock and in the middle of progress, so they leave any traffic but SendControl to a Task.
type Observer struct {
	// Control gets the control messages of each topic.
	Control [wire.Topics]func(from fabric.Peer, data []byte)

	// Unmatched gets each collective message that finds no receive.
	Unmatched func(c *Context, m MessageInfo)
	// Dropped gets a message that no receive can take any more, since its context has been freed.
	Dropped func(context uint32, channel Channel, m MessageInfo)
	// MatchTag gives the tag under which a message matches. Its status keeps the one that it came with.
	MatchTag func(signature wire.Signature, tag int32) int32

	// Traffic says where to count the messages to a peer of this job. It is called once for each.
	Traffic func(to fabric.Peer) *Traffic

	// LongWait gets each WaitFor that has lasted for LongWaitAfter, on its own thread.
	LongWait      func(w *LongWait) WaitObserver
	LongWaitAfter time.Duration

	// Owner is for the observer's own use.
	Owner any
}

// Traffic counts the messages to one peer.
type Traffic struct{ Messages, Bytes uint64 }

// A MessageInfo is a message as its receiver sees it.
type MessageInfo struct {
	wire.Signature
	From        fabric.Peer
	Source, Tag int32
	Size        int64
}

func (a *arrival) info() MessageInfo {
	return MessageInfo{a.signature, a.from.id, a.source, a.tag, a.size}
}

func (e *Engine) dropped(id uint32, a *arrival) {
	if channel := Channel(id) % channels; e.Observer.Dropped != nil {
		e.Observer.Dropped(id-uint32(channel), channel, a.info())
	}
}

// PollUntilUnmatched polls, but takes no more from a peer after a collective message that finds no receive.
// A rank may be far behind a peer, whose messages are better left in their ring.
func (e *Engine) PollUntilUnmatched() {
	held := e.heldCollective
	if e.fabric.Poll(untilUnmatched{handler{e}}); e.heldCollective != held {
		e.fabric.Poll(untilUnmatched{handler{e}}) // for the peers after that one
	}
}

type untilUnmatched struct{ handler }

func (u untilUnmatched) Frame(from fabric.Peer, frame []byte) bool {
	held := u.heldCollective
	u.handler.Frame(from, frame)
	return u.heldCollective == held
}

// A WaitObserver follows one long wait. Its methods run on the waiting thread, between polls.
type WaitObserver interface {
	// WantsNeeds comes before each Idle. If it returns a Needs, the wait first states its needs to that.
	WantsNeeds() *Needs
	// Idle says that a poll has found nothing to do, and the wait is not over. If the thread is a follower,
	// another thread polls or watches the fabric for it.
	Idle(follower bool)
	// End says that the wait is over.
	End()
}

// A LongWait is a wait that has a WaitObserver.
type LongWait struct {
	engine   *Engine
	observer WaitObserver
	sleeper  *sleeper // or nil
}

// Subscribed reports whether the thread sleeps until a request of its own ends or a message for it comes.
// Any other thread wakes for each frame.
func (w *LongWait) Subscribed() bool { return w.sleeper != nil && w.sleeper.subscribed }

// Wake brings the wait's next Idle forward.
func (w *LongWait) Wake() {
	if w.Subscribed() {
		w.engine.interrupt(w.sleeper)
	} else if w.engine.unsubscribed > 0 {
		w.engine.Notify()
	}
}

// An idleWait is what a wait keeps for the Observer.
type idleWait struct {
	since time.Time
	long  *LongWait // nil until it has lasted
}

// observeIdle runs when a poll has found nothing to do and the wait is not over. The observer is never
// given needs itself, since every wait would then have to allocate that closure.
func (e *Engine) observeIdle(w *idleWait, needs func(*Needs), follower bool) {
	if e.Observer.LongWait == nil || needs == nil {
		return
	}
	if w.long == nil {
		now := time.Now()
		if w.since.IsZero() {
			w.since = now
		}
		if left := e.Observer.LongWaitAfter - now.Sub(w.since); left > 0 {
			e.WakeWithin(left)
			return
		}
		w.long = &LongWait{engine: e}
		w.long.observer = e.Observer.LongWait(w.long)
	}
	if n := w.long.observer.WantsNeeds(); n != nil {
		n.engine = e
		needs(n)
	}
	w.long.observer.Idle(follower)
}
