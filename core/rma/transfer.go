package rma

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
)

// The tags of a window's messages.
const (
	tagBatch = iota
	tagAnswer
	tagPutData // of an access too large for its batch
	tagGetData
	tagPost
	tagComplete
)

// A transfer is a message on its way.
type transfer struct {
	p2p.Request
	window *Window
	then   func()
}

// send and receive run then, which may be nil, in a task after the message.
func (w *Window) send(rank, tag int32, data datatype.Buffer, then func()) {
	w.engine.Send(w.newTransfer(rank, tag, data, then))
}

func (w *Window) receive(rank, tag int32, data datatype.Buffer, then func()) {
	w.engine.Receive(w.newTransfer(rank, tag, data, then))
}

func (w *Window) address(rank, tag int32) p2p.Address {
	return p2p.Address{Context: w.Comm.Context, Rank: rank, Tag: tag}
}

func (w *Window) newTransfer(rank, tag int32, data datatype.Buffer, then func()) *p2p.Request {
	var t *transfer
	if last := len(w.spare) - 1; last >= 0 {
		t, w.spare = w.spare[last], w.spare[:last]
	} else {
		t = &transfer{window: w}
		t.Watcher = t
	}
	t.Address, t.Buffer, t.then = w.address(rank, tag), data, then
	w.moving++
	return &t.Request
}

// RequestDone implements p2p.Watcher.
func (t *transfer) RequestDone(*p2p.Request) { t.window.engine.Defer(t) }

// Run implements p2p.Task.
func (t *transfer) Run() {
	w, then := t.window, t.then
	t.Buffer, t.then = datatype.Buffer{}, nil
	w.spare = append(w.spare, t)
	w.moving--
	if then != nil {
		then()
	}
	w.engine.Notify()
}
