package rma

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/datatype"
)

const (
	// A batch goes once it or its answer has fullBatch bytes.
	fullBatch = 32 << 10
	// An origin waits while it has mostMoving messages on their way to or from one target.
	mostMoving = 64
)

// A link is an origin's traffic with a target whose memory it cannot reach.
type link struct {
	*Window
	rank  int32
	batch *batch // being filled; may be nil

	locked      uint32 // as the target has been asked to
	unconfirmed bool   // accesses have gone since the last batch that wanted an answer
	inPieces    bool   // an access is going in several batches
	moving      int    // messages, by weight
	borrowed    int    // of the program's buffers

	byRDMA bool // the network reaches the target's memory
	flying int  // accesses that it has
}

type batch struct {
	wire    []byte
	results []result
	answer  int64 // bytes of those

	// Once it has gone:
	link  *link
	parts int    // messages that are still moving
	reply []byte // room for the answer
}

// weight counts a batch as several messages if a datatype has made it long.
func (b *batch) weight() int { return 1 + len(b.wire)/(2*fullBatch) }

// A result is where a part of an answer goes.
type result struct {
	place      datatype.Cursor
	size       int64
	completion *Completion
}

func (w *Window) link(rank int32) *link {
	l := w.links[rank]
	if l == nil {
		l = &link{Window: w, rank: rank, byRDMA: w.exposedHere(rank)}
		w.links[rank] = l
	}
	return l
}

func (l *link) filling() *batch {
	if l.batch != nil {
		return l.batch
	}
	if last := len(l.spareBatches) - 1; last >= 0 {
		l.batch, l.spareBatches = l.spareBatches[last], l.spareBatches[:last]
	} else {
		l.batch = &batch{wire: make([]byte, headerSize, 128)}
	}
	return l.batch
}

func (l *link) add(a *Access) {
	if l.tryRemote(a) {
		return
	}
	if a.Op != nil && a.span() > fullBatch {
		l.addInPieces(a)
		return
	}
	b := l.filling()
	b.wire = a.appendTo(b.wire)
	urgent := a.Completion != nil // no flush need follow
	switch fetched, atomic := a.fetched(), a.Op != nil; {
	case apart(atomic, a.Origin.Size()):
		l.dispatch(false, false) // first, so that the target expects the data
		l.send(l.rank, tagPutData, a.Origin, l.borrow(a.Completion))
		l.throttle()
		return
	case apart(atomic, fetched):
		l.receive(l.rank, tagGetData, a.Result, l.borrow(a.Completion))
		urgent = true
	case fetched > 0:
		r := result{size: fetched, completion: a.Completion}
		r.place.Reset(a.Result)
		l.expect(r)
	}
	if urgent || len(b.wire) >= fullBatch || b.answer >= fullBatch {
		l.dispatch(false, false)
		l.throttle()
	}
}

// expect adds a result to the batch's answer.
func (l *link) expect(r result) {
	b := l.batch
	b.results, b.answer = append(b.results, r), b.answer+r.size
	l.borrowed++
	r.completion.add(1)
}

// borrow counts a message that uses the program's buffer, and returns what ends that.
func (l *link) borrow(c *Completion) sequel {
	l.moving++
	l.borrowed++
	c.add(1)
	return sequel{completion: c, then: func(t *transfer) {
		l := t.window.links[t.Rank]
		l.moving--
		l.borrowed--
		t.completion.add(-1)
	}}
}

func (l *link) throttle() {
	l.engine.Progress()
	l.engine.WaitFor(func() bool { return l.moving < mostMoving }, l.needs)
}

// dispatch sends the batch. The first of a passive epoch asks for the lock.
func (l *link) dispatch(confirm, unlock bool) {
	b, h := l.filling(), header{}
	if hold := l.targets[l.rank].Hold; hold >= Shared && l.locked == 0 {
		h.lock, l.locked = hold, hold
	}
	if unlock {
		h.unlock, l.locked = l.locked, 0
	}
	b.link, b.parts = l, 1
	finish := sequel{batch: b, then: func(t *transfer) {
		if t.batch.parts--; t.batch.parts == 0 {
			t.batch.link.finish(t.batch, t.batch.reply)
		}
	}}
	if l.batch, l.unconfirmed = nil, !confirm && b.answer == 0; !l.unconfirmed {
		h.answer, b.parts = faultSize+b.answer, 2
		b.reply = l.engine.Scratch.Get(int(h.answer))
		l.receive(l.rank, tagAnswer, datatype.Bytes(b.reply), finish)
	}
	*at[header](b.wire) = h
	l.moving += b.weight()
	l.send(l.rank, tagBatch, datatype.Bytes(b.wire), finish)
}

func (l *link) finish(b *batch, answer []byte) {
	l.moving -= b.weight()
	if answer != nil {
		if f := *at[fault](answer); f != (fault{}) && l.fault == nil {
			l.fault = cmp.Or(l.LetPass(check.OutsideWindow, errUnattached(l.rank, f)), errUnattached(l.rank, f))
		}
		rest := answer[faultSize:]
		for _, r := range b.results {
			r.place.Unpack(rest[:r.size])
			rest = rest[r.size:]
			l.borrowed--
			r.completion.add(-1)
		}
		l.engine.Scratch.Put(answer)
	}
	if cap(b.wire) <= 4*fullBatch {
		clear(b.results)
		*b = batch{wire: b.wire[:headerSize], results: b.results[:0]}
		l.spareBatches = append(l.spareBatches, b)
	}
}

// What a synchronising call must achieve.
type goal uint8

const (
	completeHere goal = iota
	completeThere
	unlocked
)

// push sends whatever the goal needs. The lock is not asked for until there is an access.
func (l *link) push(g goal) {
	if g == unlocked && l.locked != 0 {
		l.awaitRemote() // the lock must outlast them
	}
	switch {
	case g == completeHere:
		if l.batch != nil {
			l.dispatch(false, false)
		}
	case l.batch != nil, l.unconfirmed, g == unlocked && l.locked != 0:
		l.dispatch(true, g == unlocked)
	}
}

func (l *link) await(g goal) {
	l.awaitRemote() // first, so that a wait for the device never looks like one for the target
	l.engine.WaitFor(func() bool { return l.moving == 0 || g == completeHere && l.borrowed == 0 }, l.needs)
}

// reach achieves a goal for one target.
func (w *Window) reach(g goal, rank int) error {
	if l := w.links[int32(rank)]; l != nil {
		l.push(g)
		l.await(g)
	}
	return w.takeFault()
}

// reachAll achieves a goal for every target, in one round trip.
func (w *Window) reachAll(g goal) error {
	for _, l := range w.links {
		l.push(g)
	}
	for _, l := range w.links {
		l.await(g)
	}
	return w.takeFault()
}

func (w *Window) takeFault() (err error) {
	err, w.fault = w.fault, nil
	return err
}
