//go:build cgo

package psm2

import (
	"slices"

	"dunlin/fabric"
	"dunlin/fabric/sys/memlock"
)

// Large data goes from one program's buffer to the other's, in pieces that have one tag, so they match in order.
// The receiver chooses their size, which is the upper half of a key's word.
// The lower half numbers the transfer.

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

// Expose implements fabric.Memory. It posts the receives before the key can leave, so the library never holds the data.
func (f *Fabric) Expose(r fabric.Region) (fabric.Key, func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	l := f.links[r.Peer]
	l.transfers++
	f.forEachPiece(l, r.Buffer, f.piece, r.Done, func(o *operation) {
		o.role = receivesBulk
		f.receive(o, tagOf(kindBulk, r.Peer, l.transfers), ^tag(0))
	})
	if !f.broken {
		f.check(f.endpoint.post())
	}
	return fabric.Key{uint64(f.piece)<<32 | uint64(l.transfers)}, nil
}

// Move implements fabric.Memory.
func (f *Fabric) Move(t fabric.Transfer) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.forEachPiece(f.links[t.Peer], t.Local, int(t.Key[0]>>32), t.Done, func(o *operation) { f.send(o, kindBulk, uint32(t.Key[0])) })
}

// forEachPiece begins a transfer, and has start give the operation for each piece to the library.
func (f *Fabric) forEachPiece(l *link, buffer []byte, size int, done fabric.Completion, start func(*operation)) {
	if l.loss != nil {
		f.finished.Push(fabric.Finished{Done: done, Err: l.loss})
		f.Wakeup().Wake()
		return
	}
	whole := f.newOperation(standsForWhole, l, nil)
	whole.pieces, whole.done = (len(buffer)+size-1)/size, done
	f.transfers++
	for piece := range slices.Chunk(buffer, size) {
		o := f.newOperation(sendsBulk, l, piece)
		o.whole = whole
		start(o)
	}
}

// finish leaves a transfer's completion for Poll, unless it has failed already.
func (f *Fabric) finish(whole *operation, err error) {
	if whole.done != nil {
		f.finished.Push(fabric.Finished{Done: whole.done, Err: err})
		whole.done = nil
		f.transfers--
	}
}
