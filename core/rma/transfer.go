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
	sequel
}

// A sequel is what follows a message, in a task. It is data, since a closure would be garbage.
type sequel struct {
	then       func(*transfer) // may be nil
	batch      *batch
	visitor    *visitor
	completion *Completion
	scratch    []byte // to give back
}

func (w *Window) send(rank, tag int32, data datatype.Buffer, s sequel) {
	w.engine.Send(w.newTransfer(rank, tag, data, s))
}

func (w *Window) receive(rank, tag int32, data datatype.Buffer, s sequel) {
	w.engine.Receive(w.newTransfer(rank, tag, data, s))
}

func (w *Window) address(rank, tag int32) p2p.Address {
	return p2p.Address{Context: w.Comm.Context, Rank: rank, Tag: tag}
}

func (w *Window) newTransfer(rank, tag int32, data datatype.Buffer, s sequel) *p2p.Request {
	var t *transfer
	if last := len(w.spare) - 1; last >= 0 {
		t, w.spare = w.spare[last], w.spare[:last]
	} else {
		t = &transfer{window: w}
		t.Watcher = t
	}
	t.Address, t.Buffer, t.sequel = w.address(rank, tag), data, s
	w.moving++
	return &t.Request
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
	w.spare = append(w.spare, t)
	w.engine.Notify()
}
