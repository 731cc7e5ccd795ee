//go:build cgo

package verbs

import (
	"dunlin/fabric"
	"dunlin/fabric/verbs/ibv"
)

// An access is what remains of a put or a get.
type access struct {
	loan
	opcode  ibv.Opcode
	address uintptr
	key     uint32
	copied  bool // through buffers
}

// Put implements fabric.Remote.
func (f *Fabric) Put(p fabric.Peer, data []byte, address uintptr, key uint32, done fabric.Completion) {
	f.beginAccess(p, access{loan: loan{data: data, done: done}, opcode: ibv.OpWrite, address: address, key: key})
}

// Get implements fabric.Remote.
func (f *Fabric) Get(p fabric.Peer, room []byte, address uintptr, key uint32, done fabric.Completion) {
	f.beginAccess(p, access{loan: loan{data: room, done: done}, opcode: ibv.OpRead, address: address, key: key})
}

func (f *Fabric) beginAccess(p fabric.Peer, a access) {
	f.thread.Lock()
	defer f.thread.Unlock()
	l, err := f.connect(p)
	if err != nil {
		f.lose(l, 0, err)
	}
	a.copied = len(a.data) < f.pinFrom
	l.taken += int64(len(a.data))
	l.accesses.Push(a)
	f.advance(l)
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
		if len(a.data) == 0 {
			l.accesses.Pop()
		}
	}
}

func (f *Fabric) addAccess(l *link, a *access) *ibv.Send {
	switch reads := a.opcode == ibv.OpRead; {
	case !a.copied && reads:
		return f.addChunk(l, &a.loan, l.chunk, ibv.LocalWrite)
	case !a.copied:
		return f.addChunk(l, &a.loan, l.chunk, 0)
	case reads:
		piece, s := a.cut(bufferSize), pop(&f.free)
		return f.add(l, f.outgoing.at(s)[:len(piece.data)], request{buffer: s, into: piece.data, done: piece.done})
	}
	piece := a.cut(bufferSize)
	return f.addCopy(l, piece.data, piece.done)
}
