//go:build cgo

package psm2

import (
	"math"
	"slices"

	"dunlin/fabric"
	"dunlin/fabric/sys/memlock"
)

// Large data goes from one program's buffer to the other's, in pieces that have one tag, so they match in order.
// The receiver chooses their size, which is the upper half of a ticket.

// maxPiece fits the library's 32-bit lengths, and the kernel's limit on one copy.
const maxPiece = 1 << 30

// limitPieces keeps pieces to what can be pinned, since the library would try for ever.
func (f *Fabric) limitPieces(pinnable, memlockLimit int) {
	if f.piece = min(f.piece, max(pinnable, copiedPiece)); f.setup.MustCopy {
		f.piece = copiedPiece
	}
	if pinnable <= copiedPiece && f.self == 0 { // the other ranks' limit is likely to be the same
		f.setup.Warn("PSM2 is copying large messages, which is slower, because this process " + memlock.Describe(memlockLimit))
	}
}

// DirectFrame implements fabric.Direct.
func (f *Fabric) DirectFrame(fabric.Peer) int { return maxFrame }

// Expect implements fabric.Direct. It posts the receives before the ticket can leave, so the library never holds the data.
func (f *Fabric) Expect(p fabric.Peer, room []byte, done fabric.Completion) uint64 {
	f.lock.Lock()
	defer f.lock.Unlock()
	l := f.links[p]
	l.tickets = l.tickets%math.MaxUint32 + 1
	whole := f.newWhole(room, f.piece, done)
	for piece := range slices.Chunk(room, f.piece) {
		o := f.newOperation(receivesBulk, l, piece)
		o.whole = whole
		f.receive(o, tagOf(kindBulk, p, l.tickets), ^tag(0))
	}
	if !f.broken {
		f.check(f.endpoint.post())
	}
	return uint64(f.piece)<<32 | uint64(l.tickets)
}

// Deliver implements fabric.Direct.
func (f *Fabric) Deliver(p fabric.Peer, data []byte, ticket uint64, done fabric.Completion) {
	f.lock.Lock()
	defer f.lock.Unlock()
	size := int(ticket >> 32)
	whole := f.newWhole(data, size, done)
	for piece := range slices.Chunk(data, size) {
		o := f.newOperation(sendsBulk, f.links[p], piece)
		o.whole = whole
		f.send(o, kindBulk, uint32(ticket))
	}
}

func (f *Fabric) newWhole(buffer []byte, piece int, done fabric.Completion) *operation {
	whole := f.newOperation(standsForWhole, nil, nil)
	whole.pieces, whole.done = (len(buffer)+piece-1)/piece, done
	f.transfers++
	return whole
}
