package rma

import (
	"fmt"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A visitor carries out one origin's batches, in order. It takes the next only when it is done with
// one, so those that wait for the lock count against the origin's credit.
type visitor struct {
	*link
	stage  stage
	held   int // batches that the engine has
	header header
	wire   []byte // of a batch that has to wait
	turn   turn
	answer []byte
	fault  fault
	pieces pieces
	lent   int // messages that use the window's memory
}

type stage uint8

const (
	idle stage = iota
	receiving
	received
	queueing // for the lock
	finishing
	answering
)

// take carries a batch out where it lies, in the middle of progress, or as much as can be done there.
func (v *visitor) take(wire []byte) {
	v.stage, v.header = received, *at[header](wire)
	if v.header.flags&hasApart != 0 || !v.admit() {
		v.wire = v.engine.Scratch.Get(len(wire))
		copy(v.wire, wire)
		v.engine.Defer(v)
		return
	}
	if v.execute(wire); !v.mustWait() {
		v.finish()
	}
	if v.stage == answering { // which takes a request
		v.engine.Defer(v)
	}
}

// Run implements p2p.Task. It goes as far as it can.
func (v *visitor) Run() {
	if v.stage == received && v.admit() {
		v.executeKept()
	}
	if v.stage == finishing && !v.mustWait() {
		v.finish()
	}
	if answer := v.answer; v.stage == answering {
		v.stage, v.answer = idle, nil
		v.send(v.rank, tagAnswer, datatype.Bytes(answer), sequel{scratch: answer})
	}
	if v.stage == idle && v.held > 0 {
		v.stage = receiving
		v.held--
		v.receiveHeld(tagBatch, func(t *transfer) {
			v := &t.link.visitor
			v.stage, v.header, v.wire, t.scratch = received, *at[header](t.scratch), t.scratch, nil
			v.Run()
		})
	}
	v.engine.Notify()
}

// admit reports whether the batch may be carried out now. If not, whatever changes that runs the visitor.
func (v *visitor) admit() bool {
	if v.meetingsHeard > v.settled || v.header.flags&afterPost != 0 && v.heard(complete) {
		return false
	}
	if lock := v.header.lock; lock != closed {
		if before := v.own.request(lock); !v.own.isFree(lock, before) {
			v.stage, v.turn = queueing, turn{Window: v.Window, control: v.own, hold: lock, before: before}
			v.engine.Retry(v)
			return false
		}
	}
	return true
}

// catchUp follows something that admit may have been waiting for.
func (v *visitor) catchUp() {
	if v.stage == received {
		v.engine.Defer(v)
		v.engine.Progress()
	}
}

// Attempt implements p2p.Attempter, while the visitor waits for the lock.
func (v *visitor) Attempt() bool {
	if !v.turn.granted() {
		return false
	}
	v.executeKept()
	v.Run()
	return true
}

// mustWait reports whether the batch tells anybody that it is done, while data is still moving.
func (v *visitor) mustWait() bool {
	return v.lent > 0 && (v.answer != nil || v.header.flags&completes != 0 || v.header.ends != 0)
}

func (v *visitor) executeKept() {
	v.execute(v.wire)
	v.engine.Scratch.Put(v.wire)
	v.wire = nil
}

func (v *visitor) execute(wire []byte) {
	v.stage = finishing
	var results []byte
	if size := v.header.answer; size > 0 {
		v.answer = v.engine.Scratch.Get(int(size))
		results = v.answer[faultSize:]
	}
	for rest := wire[headerSize:]; len(rest) > 0; {
		if rest[0] == run {
			rest, results = v.executeRun(rest, results)
			continue
		}
		r := datatype.Reader{Rest: rest[1:], Cache: &v.layouts}
		results = v.executeNext(rest[0], &r, results)
		rest = r.Rest
	}
}

// executeRun returns the rest of the batch, and the room that is left for results.
func (v *visitor) executeRun(wire, results []byte) (rest, room []byte) {
	e := at[entry](wire)
	var r SimpleAccess
	r.Type, r.Count = datatype.Predefined(int(e.element)), int64(e.count)
	size, place := r.size(), v.LocalMemory().Base+uintptr(e.offset)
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
	if v.Flavor == std.WIN_FLAVOR_DYNAMIC && v.refuses(datatype.Buffer{Addr: place, Count: r.Count, Type: r.Type}) {
		clear(results[:len(results)-len(room)])
	} else {
		r.apply(place, v.own)
	}
	return rest, room
}

// refuses reports whether an access leaves the attached memory, and notes the fault for the origin.
func (v *visitor) refuses(target datatype.Buffer) bool {
	piece, outside := v.unattached(target)
	if !outside || v.Tolerate(check.OutsideWindow, errUnattached(v.Comm.Rank, piece)) == nil {
		return false
	}
	if v.fault == (fault{}) {
		v.fault = piece
	}
	return true
}

// executeNext returns the room that is left for results.
func (v *visitor) executeNext(kind byte, r *datatype.Reader, results []byte) []byte {
	a := Access{Op: op.Predefined(int(r.Int()))}
	originSize, compareSize, fetched, atomic := r.Int(), r.Int(), r.Int(), a.Op != nil
	if kind != nextPiece {
		a.Target = r.Buffer()
		a.Target.Addr += v.LocalMemory().Base
	}
	var origin []byte
	if !apart(atomic, originSize) {
		origin = r.Bytes(originSize)
	}
	if a.Compare = datatype.Bytes(r.Bytes(compareSize)); r.Failed {
		panic(fmt.Sprintf("a batch from rank %d is damaged: something has overwritten memory", v.rank))
	}
	refused := v.refuses(a.Target)
	if refused {
		a.Target = datatype.Buffer{}
	}
	if kind == firstPiece {
		v.beginPieces(a.Target)
	}
	switch {
	case kind != whole:
		v.applyPiece(a.Op, origin, results[:fetched])
		return results[fetched:]
	case apart(atomic, originSize):
		v.receive(v.rank, tagPutData, a.Target, v.lend())
	case apart(atomic, fetched):
		v.send(v.rank, tagGetData, a.Target, v.lend())
	case refused:
		clear(results[:fetched])
		return results[fetched:]
	default:
		a.Origin, a.Result = datatype.Bytes(origin), datatype.Bytes(results[:fetched])
		a.apply(v.own)
		return results[fetched:]
	}
	return results
}

// lend counts a message that uses the window's memory, and returns what ends that.
func (v *visitor) lend() sequel {
	v.lent++
	return sequel{link: v.link, then: func(t *transfer) {
		t.link.visitor.lent--
		t.link.visitor.Run()
	}}
}

// finish leaves the visitor idle, unless the answer cannot go at once.
func (v *visitor) finish() {
	h := &v.header
	if h.unlock != closed {
		v.release(v.own, h.unlock)
	}
	if h.flags&completes != 0 {
		v.in[complete]++
	}
	if h.ends != 0 {
		v.hearMeeting(h.ends)
	}
	if v.stage = idle; v.answer == nil {
		return
	}
	*at[fault](v.answer), v.fault = v.fault, fault{}
	if !v.trySend(v.rank, tagAnswer, v.answer) {
		v.stage = answering
		return
	}
	v.engine.Scratch.Put(v.answer)
	v.answer = nil
}
