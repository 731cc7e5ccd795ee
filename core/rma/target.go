package rma

import (
	"fmt"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A server is the target's side of a link. It carries out that origin's batches, in order. It takes the next
// only when it is done with one, so those that wait for the lock count against the origin's credit.
type server struct {
	*link
	stage        stage
	held         int // batches in the engine's unexpected queue
	header       header
	wire         []byte // of a batch that has to wait
	ticket       ticket
	reply        []byte
	fault        fault
	pieces       pieces
	dataMessages int // under way to or from the window's memory
}

type stage uint8

const (
	idle stage = iota
	receiving
	received
	queueing // for the lock
	finishing
	replying
)

// take carries a batch out in the fabric's own buffer, in the middle of progress. What cannot be done there is left to Run.
func (s *server) take(wire []byte) {
	s.stage, s.header = received, *at[header](wire)
	if s.header.flags&hasSeparateData != 0 || !s.admit() {
		s.wire = s.engine.Scratch.Get(len(wire))
		copy(s.wire, wire)
		s.engine.Defer(s)
		return
	}
	if s.execute(wire); !s.mustWait() {
		s.finish()
	}
	if s.stage == replying { // the reply needs a request, which cannot start here
		s.engine.Defer(s)
	}
}

// Run implements p2p.Task. It goes as far as it can.
func (s *server) Run() {
	if s.stage == received && s.admit() {
		s.executeKept()
	}
	if s.stage == finishing && !s.mustWait() {
		s.finish()
	}
	if reply := s.reply; s.stage == replying {
		// The send may poll. If the server were idle then, the next batch's reply could overtake this one.
		s.send(s.rank, tagReply, datatype.Bytes(reply), continuation{scratch: reply})
		s.stage, s.reply = idle, nil
	}
	if s.stage == idle && s.held > 0 {
		s.stage = receiving
		s.held--
		s.receiveHeld(tagBatch, func(t *transfer) {
			s := &t.link.server
			s.stage, s.header, s.wire, t.scratch = received, *at[header](t.scratch), t.scratch, nil
			s.Run()
		})
	}
	s.engine.Notify()
}

// admit reports whether the batch may be carried out now. If not, whatever changes that runs the server.
func (s *server) admit() bool {
	if s.barriersReceived > s.barriersDone || s.header.flags&afterPost != 0 && s.signalled(signalComplete) {
		return false
	}
	if lock := s.header.lock; lock != closed {
		if before := s.own.request(lock); !s.own.isFree(lock, before) {
			s.stage, s.ticket = queueing, ticket{Window: s.Window, control: s.own, mode: lock, before: before}
			s.engine.Retry(s)
			return false
		}
	}
	return true
}

// resume tries a held batch again, after a post or a barrier.
func (s *server) resume() {
	if s.stage == received {
		s.engine.Defer(s)
		s.engine.Progress()
	}
}

// Attempt implements p2p.Attempter, while the server waits for the lock.
func (s *server) Attempt() bool {
	if !s.ticket.granted() {
		return false
	}
	s.executeKept()
	s.Run()
	return true
}

// mustWait reports whether the batch tells anybody that it is done, while data is still moving.
func (s *server) mustWait() bool {
	return s.dataMessages > 0 && (s.reply != nil || s.header.flags&completes != 0 || s.header.barrier != 0)
}

func (s *server) executeKept() {
	s.execute(s.wire)
	s.engine.Scratch.Put(s.wire)
	s.wire = nil
}

func (s *server) execute(wire []byte) {
	s.stage = finishing
	var results []byte
	if size := s.header.reply; size > 0 {
		s.reply = s.engine.Scratch.Get(int(size))
		results = s.reply[faultSize:]
	}
	for rest := wire[headerSize:]; len(rest) > 0; {
		if rest[0] == simple {
			rest, results = s.executeSimple(rest, results)
			continue
		}
		r := datatype.Reader{Rest: rest[1:], Cache: &s.layouts}
		results = s.executeNext(rest[0], &r, results)
		rest = r.Rest
	}
}

// executeSimple returns the rest of the batch, and the room that is left for results.
func (s *server) executeSimple(wire, results []byte) (rest, room []byte) {
	e := at[entry](wire)
	var r SimpleAccess
	r.Type, r.Count = datatype.Predefined(int(e.element)), int64(e.count)
	size, place := r.size(), s.LocalMemory().Base+uintptr(e.offset)
	if rest, room = wire[entrySize:], results; e.hasOrigin {
		r.Origin, rest = mem.Addr(rest), rest[size:]
	}
	if e.hasResult {
		r.Result, room = mem.Addr(room), room[size:]
	}
	if e.op == swapOp {
		r.Compare, rest = mem.Addr(rest), rest[size:]
	} else if e.op != 0 {
		r.Op = op.Predefined(int(e.op))
	}
	if s.Flavor == std.WIN_FLAVOR_DYNAMIC && s.refuses(datatype.Buffer{Addr: place, Count: r.Count, Type: r.Type}) {
		clear(results[:len(results)-len(room)])
	} else {
		r.apply(place, s.own)
	}
	return rest, room
}

// refuses reports whether an access leaves the attached memory, and notes the fault for the origin.
func (s *server) refuses(target datatype.Buffer) bool {
	piece, outside := s.unattached(target)
	if !outside || s.Tolerate(check.OutsideWindow, errUnattached(s.Comm.Rank, piece)) == nil {
		return false
	}
	if s.fault == (fault{}) {
		s.fault = piece
	}
	return true
}

// executeNext returns the room that is left for results.
func (s *server) executeNext(kind byte, r *datatype.Reader, results []byte) []byte {
	a := Access{Op: op.Predefined(int(r.Int()))}
	originSize, compareSize, fetched, atomic := r.Int(), r.Int(), r.Int(), a.Op != nil
	if kind != nextPiece {
		a.Target = r.Buffer()
		a.Target.Addr += s.LocalMemory().Base
	}
	var origin []byte
	if !goesSeparately(atomic, originSize) {
		origin = r.Bytes(originSize)
	}
	if a.Compare = datatype.Bytes(r.Bytes(compareSize)); r.Failed {
		panic(fmt.Sprintf("a batch from rank %d is damaged: something has overwritten memory", s.rank))
	}
	refused := s.refuses(a.Target)
	if refused {
		a.Target = datatype.Buffer{}
	}
	if kind == firstPiece {
		s.beginPieces(a.Target)
	}
	switch {
	case kind != general:
		s.applyPiece(a.Op, origin, results[:fetched])
		return results[fetched:]
	case goesSeparately(atomic, originSize):
		s.receive(s.rank, tagPutData, a.Target, s.beginDataMessage())
	case goesSeparately(atomic, fetched):
		s.send(s.rank, tagGetData, a.Target, s.beginDataMessage())
	case refused:
		clear(results[:fetched])
		return results[fetched:]
	default:
		a.Origin, a.Result = datatype.Bytes(origin), datatype.Bytes(results[:fetched])
		a.apply(s.own)
		return results[fetched:]
	}
	return results
}

// beginDataMessage counts a message that uses the window's memory, and returns the continuation that counts it off.
func (s *server) beginDataMessage() continuation {
	s.dataMessages++
	return continuation{link: s.link, then: func(t *transfer) {
		t.link.server.dataMessages--
		t.link.server.Run()
	}}
}

// finish leaves the server idle, unless the reply cannot go at once.
func (s *server) finish() {
	h := &s.header
	if h.unlock != closed {
		s.release(s.own, h.unlock)
	}
	if h.flags&completes != 0 {
		s.in[signalComplete]++
	}
	if h.barrier != 0 {
		s.receiveBarrier(h.barrier)
	}
	if s.stage = idle; s.reply == nil {
		return
	}
	*at[fault](s.reply), s.fault = s.fault, fault{}
	if !s.trySend(s.rank, tagReply, s.reply) {
		s.stage = replying
		return
	}
	s.engine.Scratch.Put(s.reply)
	s.reply = nil
}
