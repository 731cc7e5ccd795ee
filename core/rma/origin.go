package rma

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
)

const (
	// A batch goes once it or its answer has fullBatch bytes.
	fullBatch = 32 << 10
	// An origin waits while it has mostMoving messages on their way to or from one target.
	mostMoving = 64
)

// A link is a rank's dealings with another member. With one that shares its memory, those are only signals.
type link struct {
	*Window
	rank int32
	signaller
	visitor visitor

	batch       *batch // being filled; may be nil
	first, last *batch // that wait for their answers
	heldAnswers int    // that the engine has, or is delivering

	locked      hold // as the target has been asked to
	unconfirmed bool // accesses have gone that the target may not have carried out
	inPieces    bool // an access is going in several batches
	moving      int  // messages, by weight
	borrowed    int  // of the program's buffers

	byRDMA bool // the network reaches the target's memory
	flying int  // accesses that it has
}

type batch struct {
	wire    []byte
	results []result
	answer  int64 // bytes of those

	// Once it has gone:
	parts int    // its sending and its answer, while those last
	next  *batch // that waits for an answer
}

// weight counts a batch as several messages if a datatype has made it long.
func (b *batch) weight() int { return 1 + len(b.wire)/(2*fullBatch) }

// A result is where a part of an answer goes.
type result struct {
	place      datatype.Cursor
	size       int64
	completion *Completion
}

func (w *Window) link(rank int) *link {
	if l := w.targets[rank].link; l != nil {
		return l
	}
	return w.newLink(rank)
}

func (w *Window) newLink(rank int) *link {
	t, l := &w.targets[rank], &link{Window: w, rank: int32(rank)}
	t.link, l.visitor.link = l, l
	if l.connectSignals(); t.control == nil {
		l.byRDMA, w.links = w.exposedHere(l.rank), append(w.links, l)
	}
	return l
}

func (l *link) filling() *batch {
	if l.batch != nil {
		return l.batch
	}
	if l.batch = l.spareBatches.Take(); l.batch.wire == nil {
		l.batch.wire = make([]byte, headerSize, 128)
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
	switch fetched, atomic := a.fetched(), a.Op != nil; {
	case apart(atomic, a.Origin.Size()):
		l.dispatch(header{flags: hasApart}, false) // first, so that the target expects the data
		l.send(l.rank, tagPutData, a.Origin, l.borrow(a.Completion))
		l.throttle()
		return
	case apart(atomic, fetched):
		l.receive(l.rank, tagGetData, a.Result, l.borrow(a.Completion))
		l.dispatch(header{flags: hasApart}, false)
		l.throttle()
		return
	case fetched > 0:
		l.expectIn(a.Result, fetched, a.Completion)
	}
	l.added(a.Completion)
}

func (l *link) addRun(r *SimpleAccess, offset int64) {
	b := l.filling()
	if b.wire = r.appendTo(b.wire, offset); r.Result != 0 {
		l.expectIn(datatype.Buffer{Addr: r.Result, Count: r.Count, Type: r.Type}, r.size(), r.Completion)
	}
	l.added(r.Completion)
}

// added sends the batch if it is full, or if its last access has a request, which no flush need follow.
func (l *link) added(c *Completion) {
	if c != nil || len(l.batch.wire) >= fullBatch || l.batch.answer >= fullBatch {
		l.dispatch(header{}, false)
		l.throttle()
	}
}

func (l *link) expectIn(place datatype.Buffer, size int64, c *Completion) {
	r := result{size: size, completion: c}
	r.place.Reset(place)
	l.expect(r)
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
	return sequel{link: l, completion: c, then: func(t *transfer) {
		t.link.moving--
		t.link.borrowed--
		t.completion.add(-1)
	}}
}

func (l *link) throttle() {
	if l.moving > 1 {
		l.engine.Progress()
		l.engine.WaitFor(func() bool { return l.moving < mostMoving }, l.needs)
	}
	l.engine.Flush(false)
}

// dispatch completes the header and sends the batch. The first of a passive epoch asks for the lock.
func (l *link) dispatch(h header, confirm bool) {
	b := l.filling()
	switch hold := l.targets[l.rank].hold; {
	case hold == expected:
		h.flags |= afterPost
	case hold >= shared && l.locked == closed:
		h.lock, l.locked = hold, hold
	}
	if h.unlock != closed {
		l.locked = closed
	}
	l.moving += b.weight()
	b.parts = 1
	if l.batch, l.unconfirmed = nil, !confirm && b.answer == 0; !l.unconfirmed {
		h.answer, b.parts = uint32(faultSize+b.answer), 2
		if l.first == nil {
			l.first = b
		} else {
			l.last.next = b
		}
		l.last = b
	}
	if *at[header](b.wire) = h; l.trySend(l.rank, tagBatch, b.wire) {
		l.endPart(b)
		return
	}
	l.send(l.rank, tagBatch, datatype.Bytes(b.wire), sequel{link: l, batch: b, then: func(t *transfer) { t.link.endPart(t.batch) }})
}

func (l *link) endPart(b *batch) {
	if b.parts--; b.parts > 0 {
		return
	}
	if l.moving -= b.weight(); cap(b.wire) <= 4*fullBatch {
		clear(b.results)
		b.wire, b.results, b.answer = b.wire[:headerSize], b.results[:0], 0
		l.spareBatches.Put(b)
	}
}

func (l *link) onAnswer(answer []byte) {
	if len(answer) == 0 {
		l.in[post]++
		return
	}
	b := l.first
	l.first, b.next = b.next, nil
	if f := at[fault](answer); *f != (fault{}) && l.fault == nil {
		l.fault = errUnattached(l.rank, *f)
		_ = l.Tolerate(check.OutsideWindow, l.fault) // it adds the way past; the target has refused in any case
	}
	rest := answer[faultSize:]
	for i := range b.results {
		r := &b.results[i]
		r.place.Unpack(rest[:r.size])
		rest = rest[r.size:]
		l.borrowed--
		r.completion.add(-1)
	}
	l.endPart(b)
}

// An answerTask receives the answers that the engine holds, one after another.
type answerTask link

// Run implements p2p.Task.
func (a *answerTask) Run() {
	(*link)(a).receiveHeld(tagAnswer, func(t *transfer) {
		t.link.onAnswer(t.scratch)
		if t.link.heldAnswers--; t.link.heldAnswers > 0 {
			(*answerTask)(t.link).Run()
		}
	})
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
	if g == unlocked && l.locked != closed {
		l.awaitRemote() // the lock must outlast them
	}
	switch {
	case g == completeHere:
		if l.batch != nil {
			l.dispatch(header{}, false)
		}
	case g == unlocked && (l.batch != nil || l.unconfirmed || l.locked != closed) && l.targets[l.rank].hold >= shared:
		l.dispatch(header{unlock: l.targets[l.rank].hold}, true)
	case l.batch != nil, l.unconfirmed:
		l.dispatch(header{}, true)
	}
}

func (l *link) await(g goal) {
	l.awaitRemote() // first, so that a wait for the device never looks like one for the target
	for turns := 0; !l.hasReached(g); turns++ {
		if !l.step(turns) {
			l.engine.WaitFor(func() bool { return l.hasReached(g) }, l.needs)
			return
		}
	}
	l.engine.Flush(false)
}

func (l *link) hasReached(g goal) bool { return l.moving == 0 || g == completeHere && l.borrowed == 0 }

// reach achieves a goal for one target.
func (w *Window) reach(g goal, t *target) error {
	if l := t.link; l != nil && (l.batch != nil || l.unconfirmed || l.moving+l.flying > 0 || g == unlocked) {
		l.push(g)
		l.await(g)
	}
	w.giveWay()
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
	if err = w.fault; err != nil {
		w.fault = nil
	}
	return err
}
