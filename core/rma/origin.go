package rma

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/fabric/sys/fifo"
)

const (
	// A batch is sent once it or its reply has fullBatch bytes.
	fullBatch = 32 << 10
	// An origin waits while it has maxInFlight messages on their way to or from one target.
	maxInFlight = 64
)

// A link is a rank's state for one other member, as its origin and as its target. For a near one, only the signals are used.
type link struct {
	*Window
	rank int32
	signaller
	server server

	batch       *batch            // being filled; may be nil
	unanswered  fifo.List[*batch] // in the order in which their replies will come
	heldReplies int               // that wait in the engine's unexpected queue, or are being received

	locked      mode // the lock that a batch has asked the target for
	unconfirmed bool // accesses have gone that the target may not have carried out
	inPieces    bool // an access is going in several batches
	inFlight    int  // messages; see batch.weight
	buffersHeld int  // the program's buffers that accesses still use

	byRDMA       bool // the network reaches the target's memory
	rdmaInFlight int  // accesses
}

type batch struct {
	wire    []byte
	results []result
	reply   int64 // bytes of those

	// Once it has been sent:
	parts int               // still to end, of the send and the reply
	node  fifo.Node[*batch] // in link.unanswered
}

// weight counts a batch as several messages if a datatype has made it long.
func (b *batch) weight() int { return 1 + len(b.wire)/(2*fullBatch) }

// A result is where a part of a reply goes.
type result struct {
	dest       datatype.Cursor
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
	t.link, l.server.link = l, l
	if l.connectSignals(); t.control == nil {
		l.byRDMA, w.links = w.exposedHere(l.rank), append(w.links, l)
	}
	return l
}

func (l *link) currentBatch() *batch {
	if l.batch != nil {
		return l.batch
	}
	if l.batch = l.freeBatches.Take(); l.batch.wire == nil {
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
	b := l.currentBatch()
	b.wire = a.appendTo(b.wire)
	switch fetched, atomic := a.fetched(), a.Op != nil; {
	case goesSeparately(atomic, a.Origin.Size()):
		l.sendBatch(header{flags: hasSeparateData}, false) // first, so that the target expects the data
		l.send(l.rank, tagPutData, a.Origin, l.holdBuffer(a.Completion))
		l.throttle()
		return
	case goesSeparately(atomic, fetched):
		l.receive(l.rank, tagGetData, a.Result, l.holdBuffer(a.Completion))
		l.sendBatch(header{flags: hasSeparateData}, false)
		l.throttle()
		return
	case fetched > 0:
		l.expectIn(a.Result, fetched, a.Completion)
	}
	l.added(a.Completion)
}

func (l *link) addSimple(r *SimpleAccess, offset int64) {
	b := l.currentBatch()
	if b.wire = r.appendTo(b.wire, offset); r.Result != 0 {
		l.expectIn(datatype.Buffer{Addr: r.Result, Count: r.Count, Type: r.Type}, r.size(), r.Completion)
	}
	l.added(r.Completion)
}

// added sends the batch if it is full, or if its last access has a request, which no flush need follow.
func (l *link) added(c *Completion) {
	if c != nil || len(l.batch.wire) >= fullBatch || l.batch.reply >= fullBatch {
		l.sendBatch(header{}, false)
		l.throttle()
	}
}

func (l *link) expectIn(place datatype.Buffer, size int64, c *Completion) {
	r := result{size: size, completion: c}
	r.dest.Reset(place)
	l.expect(r)
}

// expect adds a result to the batch's reply.
func (l *link) expect(r result) {
	b := l.batch
	b.results, b.reply = append(b.results, r), b.reply+r.size
	l.buffersHeld++
	r.completion.add(1)
}

// holdBuffer counts a message that uses the program's buffer, and returns the continuation that counts it off.
func (l *link) holdBuffer(c *Completion) continuation {
	l.inFlight++
	l.buffersHeld++
	c.add(1)
	return continuation{link: l, completion: c, then: func(t *transfer) {
		t.link.inFlight--
		t.link.buffersHeld--
		t.completion.add(-1)
	}}
}

// throttle keeps the origin from running far ahead of the target.
func (l *link) throttle() {
	if l.inFlight > 1 {
		l.engine.Progress()
		l.engine.WaitFor(func() bool { return l.inFlight < maxInFlight }, l.needs)
	}
	l.engine.Flush(false)
}

// sendBatch completes the header and sends the batch. The first of a passive epoch asks for the lock.
// With confirm, it asks for a reply even if it fetches nothing.
func (l *link) sendBatch(h header, confirm bool) {
	b := l.currentBatch()
	switch m := l.targets[l.rank].mode; {
	case m == awaitingPost:
		h.flags |= afterPost
	case m >= shared && l.locked == closed:
		h.lock, l.locked = m, m
	}
	if h.unlock != closed {
		l.locked = closed
	}
	l.inFlight += b.weight()
	b.parts = 1
	if l.batch, l.unconfirmed = nil, !confirm && b.reply == 0; !l.unconfirmed {
		h.reply, b.parts = uint32(faultSize+b.reply), 2
		l.unanswered.Push(&b.node, b)
	}
	if *at[header](b.wire) = h; l.trySend(l.rank, tagBatch, b.wire) {
		l.endPart(b)
		return
	}
	l.send(l.rank, tagBatch, datatype.Bytes(b.wire), continuation{link: l, batch: b, then: func(t *transfer) { t.link.endPart(t.batch) }})
}

func (l *link) endPart(b *batch) {
	if b.parts--; b.parts > 0 {
		return
	}
	if l.inFlight -= b.weight(); cap(b.wire) <= 4*fullBatch {
		clear(b.results)
		b.wire, b.results, b.reply = b.wire[:headerSize], b.results[:0], 0
		l.freeBatches.Put(b)
	}
}

func (l *link) onReply(reply []byte) {
	if len(reply) == 0 { // see tagReply
		l.in[signalPost]++
		return
	}
	b := l.unanswered.First().Item
	l.unanswered.Remove(&b.node)
	if f := at[fault](reply); *f != (fault{}) && l.fault == nil {
		l.fault = errUnattached(l.rank, *f)
		_ = l.Tolerate(check.OutsideWindow, l.fault) // only to add its advice to the error: the target has refused already
	}
	rest := reply[faultSize:]
	for i := range b.results {
		r := &b.results[i]
		r.dest.Unpack(rest[:r.size])
		rest = rest[r.size:]
		l.buffersHeld--
		r.completion.add(-1)
	}
	l.endPart(b)
}

// A replyTask receives the replies that the engine holds, one after another.
type replyTask link

// Run implements p2p.Task.
func (a *replyTask) Run() {
	(*link)(a).receiveHeld(tagReply, func(t *transfer) {
		t.link.onReply(t.scratch)
		if t.link.heldReplies--; t.link.heldReplies > 0 {
			(*replyTask)(t.link).Run()
		}
	})
}

// A goal is what a synchronising call must achieve.
type goal uint8

const (
	localCompletion goal = iota
	remoteCompletion
	unlocked
)

// sendFor sends whatever the goal needs. The lock is not asked for until there is an access.
func (l *link) sendFor(g goal) {
	if g == unlocked && l.locked != closed {
		l.awaitRemote() // the lock must outlast them
	}
	switch {
	case g == localCompletion:
		if l.batch != nil {
			l.sendBatch(header{}, false)
		}
	case g == unlocked && (l.batch != nil || l.unconfirmed || l.locked != closed) && l.targets[l.rank].mode >= shared:
		l.sendBatch(header{unlock: l.targets[l.rank].mode}, true)
	case l.batch != nil, l.unconfirmed:
		l.sendBatch(header{}, true)
	}
}

func (l *link) await(g goal) {
	l.awaitRemote() // first, so that a wait for the device never looks like one for the target
	for polls := 0; !l.hasReached(g); polls++ {
		if !l.step(polls) {
			l.engine.WaitFor(func() bool { return l.hasReached(g) }, l.needs)
			return
		}
	}
	l.engine.Flush(false)
}

func (l *link) hasReached(g goal) bool {
	return l.inFlight == 0 || g == localCompletion && l.buffersHeld == 0
}

// completeTarget achieves a goal for one target.
func (w *Window) completeTarget(g goal, t *target) error {
	if l := t.link; l != nil && (l.batch != nil || l.unconfirmed || l.inFlight+l.rdmaInFlight > 0 || g == unlocked) {
		l.sendFor(g)
		l.await(g)
	}
	w.pollSometimes()
	return w.takeFault()
}

// completeAll achieves a goal for every target, in one round trip.
func (w *Window) completeAll(g goal) error {
	for _, l := range w.links {
		l.sendFor(g)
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
