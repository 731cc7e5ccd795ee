package rma

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
)

// The tags of a window's messages.
const (
	tagBatch   = iota
	tagAnswer  // an empty one is the signal of MPI_Win_post, which must not queue behind a batch that waits
	tagPutData // of an access too large for its batch
	tagGetData
)

// A transfer is a message on its way.
type transfer struct {
	p2p.Request
	window *Window
	sequel
}

// A sequel is what follows a message, in a task. It is data, since a closure would be garbage.
type sequel struct {
	then       func(*transfer) // may be nil
	batch      *batch
	link       *link
	completion *Completion
	scratch    []byte // to give back
}

func (w *Window) send(rank, tag int32, data datatype.Buffer, s sequel) {
	w.engine.Send(w.newTransfer(rank, tag, data, s))
}

func (w *Window) trySend(rank, tag int32, data []byte) bool {
	return w.engine.TrySend(w.address(rank, tag), data, nil)
}

func (w *Window) receive(rank, tag int32, data datatype.Buffer, s sequel) {
	w.engine.Receive(w.newTransfer(rank, tag, data, s))
}

func (w *Window) address(rank, tag int32) p2p.Address {
	return p2p.Address{Context: w.Comm.Context, Rank: rank, Tag: tag}
}

func (w *Window) newTransfer(rank, tag int32, data datatype.Buffer, s sequel) *p2p.Request {
	t := w.spareTransfers.Take()
	t.window, t.Watcher = w, t
	t.Address, t.Buffer, t.sequel = w.address(rank, tag), data, s
	w.moving++
	return &t.Request
}

// step comes between the looks of a short wait. Once it reports false, the caller goes on with WaitFor.
func (w *Window) step(turns int) bool {
	const mostFrames = 32
	if len(w.links) == 0 {
		return w.engine.Pause(turns)
	}
	return turns < mostFrames && w.engine.Step(true)
}

// Take implements p2p.Taker.
func (w *Window) Take(source, tag int32, data []byte) bool {
	switch l := w.link(int(source)); {
	case tag == tagBatch && l.visitor.held == 0 && l.visitor.stage == idle:
		l.visitor.take(data)
	case tag == tagAnswer && l.heldAnswers == 0:
		l.onAnswer(data)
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
		l.visitor.held++
		w.engine.Defer(&l.visitor)
	case tagAnswer:
		if l.heldAnswers++; l.heldAnswers == 1 {
			w.engine.Defer((*answerTask)(l))
		}
	}
}

// receiveHeld receives the link's oldest message with a tag into the sequel's scratch.
func (l *link) receiveHeld(tag int32, then func(*transfer)) {
	m := l.engine.Probe(l.address(l.rank, tag), true)
	room := l.engine.Scratch.Get(int(m.Status().Bytes))
	l.engine.ReceiveMessage(l.newTransfer(l.rank, tag, datatype.Bytes(room), sequel{then: then, link: l, scratch: room}), m)
}

// RequestDone implements p2p.Watcher.
func (t *transfer) RequestDone(*p2p.Request) { t.window.engine.Defer(t) }

// Run implements p2p.Task.
func (t *transfer) Run() {
	w := t.window
	if w.moving--; t.then != nil {
		t.then(t)
	}
	if t.scratch != nil {
		w.engine.Scratch.Put(t.scratch)
	}
	t.Buffer, t.sequel = datatype.Buffer{}, sequel{}
	w.spareTransfers.Put(t)
	w.engine.Notify()
}
