package rma

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
)

// The tags of a window's messages.
const (
	tagBatch   = iota
	tagReply   // an empty one is the signal of MPI_Win_post, which must not queue behind a batch that waits
	tagPutData // of an access too large for its batch
	tagGetData
)

// A transfer is a message on its way.
type transfer struct {
	p2p.Request
	window *Window
	continuation
}

// A continuation is what follows a message, in a task. It is data, since a closure would be garbage.
type continuation struct {
	then       func(*transfer) // may be nil
	batch      *batch
	link       *link
	completion *Completion
	scratch    []byte // to return to the pool
}

func (w *Window) send(rank, tag int32, data datatype.Buffer, s continuation) {
	w.engine.Send(w.newTransfer(rank, tag, data, s))
}

func (w *Window) trySend(rank, tag int32, data []byte) bool {
	return w.engine.TrySend(w.address(rank, tag), data, nil)
}

func (w *Window) receive(rank, tag int32, data datatype.Buffer, s continuation) {
	w.engine.Receive(w.newTransfer(rank, tag, data, s))
}

func (w *Window) address(rank, tag int32) p2p.Address {
	return p2p.Address{Context: w.Comm.Context, Rank: rank, Tag: tag}
}

func (w *Window) newTransfer(rank, tag int32, data datatype.Buffer, s continuation) *p2p.Request {
	t := w.freeTransfers.Take()
	t.window, t.Watcher = w, t
	t.Address, t.Buffer, t.continuation = w.address(rank, tag), data, s
	w.pending++
	return &t.Request
}

// step comes between the polls of a short wait. Once it reports false, the caller goes on with WaitFor.
func (w *Window) step(polls int) bool {
	const mostFrames = 32
	if len(w.links) == 0 {
		return w.engine.Pause(polls)
	}
	return polls < mostFrames && w.engine.Step(true)
}

// Take implements p2p.Taker.
func (w *Window) Take(source, tag int32, data []byte) bool {
	switch l := w.link(int(source)); {
	case tag == tagBatch && l.server.held == 0 && l.server.stage == idle:
		l.server.take(data)
	case tag == tagReply && l.heldReplies == 0:
		l.onReply(data)
	default:
		return false
	}
	w.engine.Notify()
	return true
}

// Arrived implements p2p.Listener, for the messages that Take has left to the engine.
func (w *Window) Arrived(source, tag int32) {
	switch l := w.link(int(source)); tag {
	case tagBatch:
		l.server.held++
		w.engine.Defer(&l.server)
	case tagReply:
		if l.heldReplies++; l.heldReplies == 1 {
			w.engine.Defer((*replyTask)(l))
		}
	}
}

// receiveHeld receives the link's oldest message with a tag into the continuation's scratch.
func (l *link) receiveHeld(tag int32, then func(*transfer)) {
	m := l.engine.Probe(l.address(l.rank, tag), true)
	room := l.engine.Scratch.Get(int(m.Status().Bytes))
	l.engine.ReceiveMessage(l.newTransfer(l.rank, tag, datatype.Bytes(room), continuation{then: then, link: l, scratch: room}), m)
}

// RequestDone implements p2p.Watcher.
func (t *transfer) RequestDone(*p2p.Request) { t.window.engine.Defer(t) }

// Run implements p2p.Task.
func (t *transfer) Run() {
	w := t.window
	if w.pending--; t.then != nil {
		t.then(t)
	}
	if t.scratch != nil {
		w.engine.Scratch.Put(t.scratch)
	}
	t.Buffer, t.continuation = datatype.Buffer{}, continuation{}
	w.freeTransfers.Put(t)
	w.engine.Notify()
}
