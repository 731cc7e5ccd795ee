//go:build cgo

package verbs

import (
	"dunlin/fabric"
	"dunlin/fabric/verbs/ibv"
)

// An access is what remains of a put or a get.
type access struct {
	bulkBuffer
	opcode  ibv.Opcode
	address uintptr
	key     uint32
	copied  bool // through buffers
}

func (f *Fabric) newAccess(t *fabric.Transfer) access {
	a := access{
		bulkBuffer: bulkBuffer{data: t.Local, done: t.Done}, opcode: ibv.OpWrite,
		address: uintptr(t.Key[0]) + t.Offset, key: uint32(t.Key[1]), copied: len(t.Local) < f.pinFrom,
	}
	if t.Get {
		a.opcode = ibv.OpRead
	}
	return a
}

func (f *Fabric) sendAccesses(l *link) {
	for l.accesses.Len() > 0 && !l.ended {
		a := l.accesses.Front()
		if a.copied && !f.admit(l, true) || !a.copied && !f.admitChunk(l) {
			return
		}
		before := len(a.data)
		send := f.addAccess(l, a)
		if send == nil {
			a.copied = true
			continue
		}
		send.Opcode, send.Target, send.TargetKey = a.opcode, a.address, a.key
		if a.address += uintptr(before - len(a.data)); a.copied {
			f.postBurst(l)
		} else {
			f.post(l)
		}
		if !l.ended && len(a.data) == 0 { // a failed post empties the queue
			l.accesses.Pop()
		}
	}
}

func (f *Fabric) addAccess(l *link, a *access) *ibv.Send {
	switch reads := a.opcode == ibv.OpRead; {
	case !a.copied && reads:
		return f.addChunk(l, &a.bulkBuffer, l.chunk, ibv.LocalWrite)
	case !a.copied:
		return f.addChunk(l, &a.bulkBuffer, l.chunk, 0)
	case reads:
		piece, s := a.cut(bufferSize), pop(&f.free)
		return f.add(l, f.outgoing.at(s)[:len(piece.data)], request{buffer: s, into: piece.data, done: piece.done})
	}
	piece := a.cut(bufferSize)
	return f.addCopy(l, piece.data, piece.done)
}
