//go:build cgo

package psm2

import (
	"math"
	"slices"

	"dunlin/fabric"
)

// Large data goes from one program's buffer to the other's, in pieces that fit the library's lengths.
// The pieces have one tag, so they match in order.

// DirectFrame implements fabric.Direct.
func (f *Fabric) DirectFrame(fabric.Peer) int { return maxFrame }

// Expect implements fabric.Direct. It posts the receives before the ticket can leave, so the library never holds the data.
func (f *Fabric) Expect(p fabric.Peer, room []byte, done fabric.Completion) uint64 {
	f.lock.Lock()
	defer f.lock.Unlock()
	l := f.links[p]
	l.tickets = l.tickets%math.MaxUint32 + 1
	whole := f.newWhole(room, done)
	for piece := range slices.Chunk(room, f.piece) {
		o := f.newOperation(receivesBulk, l, piece)
		o.whole = whole
		f.receive(o, tagOf(kindBulk, p, l.tickets), ^tag(0))
	}
	if !f.broken {
		f.check(f.endpoint.post())
	}
	return uint64(l.tickets)
}

// Deliver implements fabric.Direct.
func (f *Fabric) Deliver(p fabric.Peer, data []byte, ticket uint64, done fabric.Completion) {
	f.lock.Lock()
	defer f.lock.Unlock()
	whole := f.newWhole(data, done)
	for piece := range slices.Chunk(data, f.piece) {
		o := f.newOperation(sendsBulk, f.links[p], piece)
		o.whole = whole
		f.send(o, kindBulk, uint32(ticket))
	}
}

func (f *Fabric) newWhole(buffer []byte, done fabric.Completion) *operation {
	whole := f.newOperation(standsForWhole, nil, nil)
	whole.pieces, whole.done = (len(buffer)+f.piece-1)/f.piece, done
	f.transfers++
	return whole
}
