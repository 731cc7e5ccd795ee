//go:build cgo

package verbs

import (
	"dunlin/fabric"
	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/verbs/ibv"
)

// A message's immediate word has its kind in the low byte, and above that the credits that it returns.
// Frames and pieces take a credit. The others are few, and are dealt with as soon as they are seen, so they
// take none. That is why credits cannot deadlock: returning them waits only for this side's device.
const (
	kindFrame    = iota
	kindPiece    // of bulk data that is being copied
	kindCredit   // nothing else
	kindChunkCTS // to send the next chunk of bulk data
	kindWritten  // that chunk is in place
	kindGoodbye

	creditShift = 8
)

const (
	sendDepth   = ibv.ListLength
	signalEvery = sendDepth / 4
	fromSend    = 1 << 63 // in the id of a request, beside its peer
)

type sender struct {
	list         ibv.Sends
	free         []slot            // of outgoing
	signals      int               // that the completion queue still has room for
	stalled      fifo.Queue[*link] // wait for a send to complete
	queued       int               // messages, on all links
	scratch      []byte            // for a frame that goes inline, or into the queue
	reserved     []byte
	reservedSlot slot
}

type outbound struct {
	credits       int
	owed          int // credits to return
	queue         fifo.Queue[message]
	sent          fifo.Queue[request]
	unsignalled   int // at the end of sent
	stalled       bool
	goodbyePosted bool // its goodbye is posted
	active        bool // since the last heartbeat
	taken         int64
}

// A message waits for its link. If it needs a credit, it has one.
type message struct {
	kind uint32
	data []byte // from spill
}

// A request is what remains to be done once the device has finished with one.
type request struct {
	signalled bool
	buffer    slot
	region    *ibv.Region
	into      []byte // for what was read into the buffer
	done      fabric.Completion
}

// Reserve implements fabric.Fabric. It keeps the lock for Commit.
func (f *Fabric) Reserve(p fabric.Peer, n int) []byte {
	f.Thread.Lock()
	l := f.links[p]
	if !f.takesFrame(l, n) {
		if f.catchUp(f.Wakeup().Armed()); !f.takesFrame(l, n) {
			f.Thread.Unlock()
			return nil
		}
	}
	f.reserved, f.reservedSlot = f.scratch[:n], noSlot
	if l.ready && !l.ended {
		f.reserved, f.reservedSlot = f.roomFor(l, f.reserved)
	}
	return f.reserved
}

func (f *Fabric) takesFrame(l *link, n int) bool {
	return l.ended || l.credits > 0 && (!l.ready || l.queue.Len() == 0 && f.canPost(l, n > f.inline))
}

// Commit implements fabric.Fabric.
func (f *Fabric) Commit(p fabric.Peer) {
	l := f.links[p]
	l.credits--
	l.taken += int64(len(f.reserved))
	if l.ready && !l.ended {
		f.setImmediate(l, f.add(l, f.reserved, request{buffer: f.reservedSlot}), ibv.OpSendWithImmediate, kindFrame)
		f.post(l)
	} else {
		f.enqueue(l, kindFrame, f.reserved)
	}
	f.Thread.Unlock()
}

func (f *Fabric) enqueue(l *link, kind uint32, data []byte) {
	if !l.ended {
		m := message{kind, f.spill.Get(len(data))}
		copy(m.data, data)
		l.queue.Push(m)
		f.queued++
	}
}

func (f *Fabric) canPost(l *link, needsBuffer bool) bool {
	return l.sent.Len() < sendDepth && f.signals > 0 && (!needsBuffer || len(f.free) > 0)
}

// admit is canPost for what advance sends. After a refusal, the link advances again when a send completes.
func (f *Fabric) admit(l *link, needsBuffer bool) bool {
	if f.canPost(l, needsBuffer) {
		return true
	}
	f.stall(l)
	return false
}

func (f *Fabric) stall(l *link) {
	if !l.stalled {
		l.stalled = true
		f.stalled.Push(l)
	}
}

// roomFor returns data itself if that can go inline, and otherwise a buffer of its length.
func (f *Fabric) roomFor(l *link, data []byte) ([]byte, slot) {
	if len(data) <= f.inline {
		return data, noSlot
	}
	s := pop(&f.free)
	return f.outgoing.at(s)[:len(data)], s
}

// addCopy is add for data that is in no region. It must stay as it is until post.
func (f *Fabric) addCopy(l *link, data []byte, done fabric.Completion) *ibv.Send {
	room, s := f.roomFor(l, data)
	if s != noSlot {
		mem.Copy(room, data)
	}
	return f.add(l, room, request{buffer: s, done: done})
}

// add puts a request on the list for post. Its data is in r's region or buffer, or else goes inline.
//
// One that is not signalled ends only with a later one on its link, which may never come. So such requests
// may hold only half of the buffers.
func (f *Fabric) add(l *link, data []byte, r request) *ibv.Send {
	region := f.region
	if r.region != nil {
		region = r.region
	}
	send := f.list.Add(span(data, region))
	send.ID = fromSend | uint64(l.peer)
	if r.region == nil && r.buffer == noSlot && len(data) > 0 {
		send.Flags = ibv.Inline
	}
	l.unsignalled++
	if r.signalled || r.done != nil || r.region != nil || l.unsignalled == signalEvery || r.buffer != noSlot && 2*len(f.free) < f.outgoing.count {
		r.signalled, l.unsignalled = true, 0
		send.Flags |= ibv.Signalled
		f.signals--
	}
	l.sent.Push(r)
	l.active = true
	return send
}

func (f *Fabric) setImmediate(l *link, send *ibv.Send, opcode ibv.Opcode, kind uint32) {
	send.Opcode, send.Immediate, l.owed = opcode, kind|uint32(l.owed)<<creditShift, 0
}

func (f *Fabric) post(l *link) {
	if err := f.list.Post(l.qp); err != nil {
		f.lose(l, err)
	}
}

// advance sends all that a link has waiting and has room for.
func (f *Fabric) advance(l *link) {
	if !l.ready || l.ended || l.goodbyePosted {
		return
	}
	if f.sendQueued(l); l.goodbyePosted {
		return
	}
	f.sendAccesses(l)
	f.sendPuts(l)
	if 2*l.owed >= f.credits && !l.ended && f.admit(l, false) {
		f.setImmediate(l, f.add(l, nil, request{buffer: noSlot}), ibv.OpSendWithImmediate, kindCredit)
	}
	f.post(l)
}

func (f *Fabric) sendQueued(l *link) {
	for l.queue.Len() > 0 && !l.goodbyePosted && f.admit(l, len(l.queue.Front().data) > f.inline) {
		m := l.queue.Pop()
		f.queued--
		if l.goodbyePosted = m.kind == kindGoodbye; l.goodbyePosted {
			f.setImmediate(l, f.add(l, nil, request{buffer: noSlot, signalled: true}), ibv.OpSendWithImmediate, m.kind)
		} else {
			f.setImmediate(l, f.addCopy(l, m.data, nil), ibv.OpSendWithImmediate, m.kind)
		}
		f.post(l)
		f.spill.Put(m.data)
	}
}

// onSent ends the requests up to the oldest signalled one.
func (f *Fabric) onSent(l *link) {
	for signalled := false; !signalled; {
		r := l.sent.Pop()
		if signalled = r.signalled; r.into != nil {
			mem.Copy(r.into, f.outgoing.at(r.buffer))
		}
		f.retire(l, &r)
		f.finish(r.done, nil)
	}
	if l.goodbyePosted && l.sent.Len() == 0 {
		f.end(l, fabric.ErrClosed)
	}
}

func (f *Fabric) retire(l *link, r *request) {
	if r.signalled {
		f.signals++
	}
	if r.buffer != noSlot {
		f.free = append(f.free, r.buffer)
	}
	if r.region != nil {
		f.unpin(r.region)
		l.chunksOut--
	}
}

func (f *Fabric) resumeStalled() {
	for turns := f.stalled.Len(); turns > 0 && f.signals > 0 && len(f.free) > 0; turns-- {
		l := f.stalled.Pop()
		l.stalled = false
		f.advance(l)
	}
}
