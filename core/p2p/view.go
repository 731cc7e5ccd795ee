package p2p

import (
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/core/match"
	"dunlin/core/wire"
	"dunlin/fabric/sys/mem"
)

// A receive whose message is held, or is the next in its sender's ring, needs no Request.

// A View is a whole message where it lies. A caller may have one for each peer, or one from a wildcard source.
// They last until the engine next polls or lets go of its lock. Until Consume, any receive can still take the message.
type View struct {
	Data        []byte
	Signature   *wire.Signature // zero if the message has none
	Source, Tag int32

	from   *peer
	held   *Message // nil if it is in the ring
	queues *queues  // that hold it
	length int      // of its frame
	id     uint32   // set if its sender waits for an answer
}

// unsigned is never written.
var unsigned wire.Signature

// openShort returns the parts of a frame that holds a whole message.
func openShort(frame []byte) (data []byte, signature *wire.Signature, id uint32) {
	switch wire.EnvelopeOf(frame).Kind {
	case wire.Short:
		return frame[wire.EnvelopeSize:], &unsigned, 0
	case wire.ShortSigned:
		return frame[wire.SignedSize:], wire.SignatureOf(frame), 0
	}
	return frame[wire.SignedSize:], &unsigned, wire.IDOf(frame)
}

// Peek finds the message that a receive would take now. If it fails, a Request must be posted.
func (e *Engine) Peek(v *View, a Address) bool { return e.look(v, a, false) }

// Await is a Peek that waits briefly.
func (e *Engine) Await(v *View, a Address) bool { return e.look(v, a, true) }

func (e *Engine) look(v *View, a Address, wait bool) bool {
	q := a.Context.queuesOf(a.Channel)
	if e.Observer.MatchTag != nil && a.Channel != PointToPoint {
		return false
	}
	if q.HoldsAny() {
		if entry := q.FindMessage(a.Rank, a.Tag); entry != nil {
			m := entry.Owner
			v.Data, v.Signature, v.Source, v.Tag = m.data, &m.signature, m.source, m.tag
			v.from, v.held, v.queues = m.from, m, q
			return m.whole()
		}
	}
	source, context := e.sourceOf(a), a.Context.ID+uint32(a.Channel)
	v.held = nil
	for range mostFrames {
		p := source
		if p == nil || p.link == nil || !p.link.In.Ready() {
			if p = e.awaitFrame(source, wait); p == nil {
				return false
			}
		}
		frame := p.link.In.Frame()
		// A context has one rank for each peer, so the source needs no comparing.
		if first := wire.EnvelopeOf(frame); first.Context == context && (first.Tag == a.Tag || a.Tag == match.AnyTag) {
			if first.Kind != wire.Short && first.Kind != wire.ShortSigned && first.Kind != wire.ShortSync {
				return false
			}
			if q.FirstReceive() == nil || q.FindReceive(first.Source, first.Tag) == nil {
				p.link.Anticipate()
				v.Data, v.Signature, v.id = openShort(frame)
				v.Source, v.Tag, v.from, v.length = first.Source, first.Tag, p, len(frame)
				return true
			}
		}
		e.handle(p, frame)
		p.link.In.Consume(len(frame))
	}
	return false
}

// Consume takes the message of a view.
func (e *Engine) Consume(v *View) {
	if v.held != nil {
		e.discard(e.unhold(v.queues, &v.held.entry))
		return
	}
	p := v.from
	if p.link.In.Consume(v.length); v.id != 0 {
		e.sendAck(p, v.id, nil)
	}
	p.handled++
	e.freeCredit(p, int64(len(v.Data)))
}

// TryReceive receives a message that is here or comes soon, if it is short and fits.
func (e *Engine) TryReceive(a Address, b datatype.Buffer) (source, tag int32, bytes int64, ok bool) {
	var v View
	room := b.Size()
	if !e.look(&v, a, true) || int64(len(v.Data)) > room || v.id != 0 && !v.from.canAnswer() {
		return 0, 0, 0, false
	}
	unpackShort(b, v.Data)
	e.Consume(&v)
	return v.Source, v.Tag, int64(len(v.Data)), true
}

// canAnswer reports whether an Ack would leave at once. Else the rank might leave MPI while its sender waits.
func (p *peer) canAnswer() bool { return len(p.headers) == 0 && p.link.Out.HasRoom(wire.SignedSize) }

// CopyTo copies as much of the data as fits.
func (v *View) CopyTo(dst []byte) { copyShort(dst, v.Data[:min(len(dst), len(v.Data))]) }

// Unpack stores as much of the data as fits.
func (v *View) Unpack(b datatype.Buffer) { unpackShort(b, v.Data[:min(b.Size(), int64(len(v.Data)))]) }

// copyShort copies out of a frame. dst has room.
func copyShort(dst, data []byte) {
	switch {
	case uint(len(data)-8) <= 8:
		mem.CopyWords(unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(data)), len(data))
	case len(data) < mem.FetchFrom:
		copy(dst, data)
	default:
		mem.Drain(dst, data)
	}
}

// unpackShort is copyShort for any datatype.
func unpackShort(b datatype.Buffer, data []byte) {
	if room, contiguous := b.Contiguous(); contiguous {
		copyShort(room, data)
		return
	}
	mem.Fetch(data)
	b.Unpack(data)
}
