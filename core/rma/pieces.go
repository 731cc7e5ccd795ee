package rma

import (
	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
)

// An accumulate cannot go straight into the window as a put does. A large one goes in pieces of whole
// elements, a batch each, so that neither side holds a copy of it all.

// span returns the bytes of the target that an access reads or changes.
func (a *Access) span() int64 { return max(a.Origin.Size(), a.fetched()) }

func (l *link) addInPieces(a *Access) {
	l.engine.Wait(func() bool { return !l.inPieces }) // the target follows only one at a time
	l.inPieces = true
	step := int64(fullBatch)
	if element := a.Target.Type.Basic(); element != nil {
		step -= step % element.Size()
	}
	var origin, fetched datatype.Cursor
	origin.Reset(a.Origin)
	fetched.Reset(a.Result)
	for position, kind := int64(0), firstPiece; position < a.span(); position, kind = position+step, nextPiece {
		b := l.currentBatch()
		originSize, resultSize := min(step, origin.Remaining()), max(0, min(step, a.fetched()-position))
		b.wire = datatype.AppendInts(append(b.wire, kind), int64(a.Op.ID()), originSize, 0, resultSize)
		if kind == firstPiece {
			b.wire = a.Target.AppendTo(b.wire)
		}
		b.wire = appendNext(b.wire, &origin, originSize)
		if resultSize > 0 {
			fetched.SetPosition(position)
			l.expect(result{fetched, resultSize, a.Completion})
		}
		l.sendBatch(header{}, false)
		l.throttle()
	}
	l.inPieces = false
	l.engine.Notify()
}

// pieces is how far a target has got in such an access.
type pieces struct {
	rest    datatype.Cursor // at its end if the access was refused
	element *datatype.Type
}

func (s *server) beginPieces(target datatype.Buffer) {
	s.pieces = pieces{}
	if target.Size() > 0 {
		s.pieces.rest.Reset(target)
		s.pieces.element = target.Type.Basic()
	}
}

func (s *server) applyPiece(o *op.Op, origin, result []byte) {
	rest := &s.pieces.rest
	if rest.Remaining() == 0 {
		clear(result)
		return
	}
	stage, start := s.engine.Scratch.Get(max(len(origin), len(result))), *rest
	defer s.engine.Scratch.Put(stage)
	s.own.latch()
	defer s.own.unlatch()
	rest.Pack(stage)
	copy(result, stage)
	switch {
	case len(origin) == 0:
	case o.ID() == std.REPLACE:
		start.Unpack(origin)
	default:
		o.ApplyPacked(s.pieces.element, origin, stage[:len(origin)])
		start.Unpack(stage)
	}
}
