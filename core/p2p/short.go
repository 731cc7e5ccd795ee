package p2p

import (
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/core/wire"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/mem"
)

// A short message that can leave at once needs no Request. Its frame is the one that Send would make.

// progressEvery is the most calls that look at only their own peer's ring while others may be waiting for this rank.
const progressEvery = 256

// ProgressIfDue comes first in a call that may do without Progress, and keeps all other traffic moving.
func (e *Engine) ProgressIfDue() {
	if e.shortcuts++; e.busy != 0 || e.shortcuts%progressEvery == 0 {
		e.progressIfNeeded()
	}
}

//go:noinline
func (e *Engine) progressIfNeeded() {
	if e.busy|e.posted|e.served|len(e.postponed) != 0 {
		e.Progress()
	}
}

// MaxShort returns the size of the largest short message.
func (e *Engine) MaxShort() int { return e.maxShort }

func (a Address) process() int32 { return a.Context.members(a.Channel).Group.Process(int(a.Rank)) }

// canSendShort reports whether a short message has credit, and would overtake none.
func (e *Engine) canSendShort(p *peer, size int64) bool {
	return size <= int64(e.maxShort) && p.backlog == 0 && p.credit >= cost(size)
}

// TrySend sends a whole message now, or nothing. The signature may be nil. It does not poll.
func (e *Engine) TrySend(a Address, data []byte, signature *wire.Signature) bool {
	return e.trySend(a, data, signature, true)
}

// TrySendLast is TrySend for a call that has nothing more to do.
func (e *Engine) TrySendLast(a Address, data []byte) bool { return e.trySend(a, data, nil, false) }

// TrySendBuffer is TrySend for any datatype.
func (e *Engine) TrySendBuffer(a Address, b datatype.Buffer, signature *wire.Signature) bool {
	data, contiguous := b.Contiguous()
	if !contiguous {
		if !e.canSendShort(e.peer(a.process()), b.Size()) {
			return false
		}
		data = e.packed(b)
	}
	return e.trySend(a, data, signature, true)
}

// packed returns a short message's data. Packed straight into a ring, it would contend with the reader for each cache line.
func (e *Engine) packed(b datatype.Buffer) []byte {
	room := e.stagingRoom(int(b.Size()))
	b.Pack(room)
	return room
}

func (e *Engine) trySend(a Address, data []byte, signature *wire.Signature, moreToDo bool) bool {
	first, p := a.envelope(wire.Short), e.peer(a.process())
	size := int64(len(data))
	if !e.canSendShort(p, size) {
		return false
	}
	if signature != nil {
		first.Kind, p.signed = wire.ShortSigned, true
	}
	if p.link == nil {
		if !e.writeToFabric(p, first, signature, data) {
			return false
		}
	} else if !p.link.Write(first.Prefix(), (*ring.Prefix)(unsafe.Pointer(signature)), data, moreToDo) {
		return false
	}
	e.sentShort(p, size)
	return true
}

// writeToFabric is ring.Link.Write for a peer that has none.
func (e *Engine) writeToFabric(p *peer, first wire.Envelope, signature *wire.Signature, data []byte) bool {
	offset := wire.EnvelopeSize
	if e.connected(p.id); signature != nil {
		offset = wire.SignedSize
	}
	frame := e.fabric.Reserve(p.id, offset+len(data))
	if frame == nil {
		return false
	}
	mem.Copy(frame[offset:], data)
	if *wire.EnvelopeOf(frame) = first; signature != nil {
		*wire.SignatureOf(frame) = *signature
	}
	e.fabric.Commit(p.id)
	return true
}

// sentShort takes the credit and counts the message, once it is on its way.
func (e *Engine) sentShort(p *peer, size int64) {
	p.credit -= cost(size)
	p.sent++
	e.committed++
	p.count(size)
}
