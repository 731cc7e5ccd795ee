package p2p

import (
	"math"
	"unsafe"

	"dunlin/fabric"
)

// The kinds of frame.
const (
	kindShort     = Short + iota // a whole message
	kindEager                    // the start of a message; id is set if the sender wants kindGrant
	kindMore                     // more of the last kindEager
	kindAnnounce                 // a message's envelope and size, without data
	kindOffer                    // the same, for a send that may be buffered: the receiver may fetch it early
	kindGrant                    // message id has matched: send size bytes of it
	kindBulk                     // data for the oldest unfinished grant
	kindCredit                   // size more bytes of credit
	kindCancel                   // withdraw message id, unless it has matched
	kindCancelled                // message id is withdrawn
	kindNote                     // part of a note about deadlock, with size bytes still to come
	kindHelp                     // the receiver is pulling data, and has half of the work on offer
)

// A header starts every frame but a short one, which has only the envelope.
type header struct {
	Envelope
	size int64
	id   uint32
	// The data was written with streaming stores.
	streamed bool
	// An announcement has 1 here if the data could go directly, and a grant then has the fabric's ticket, or 0.
	// If the data could be pulled, the announcement has its address.
	ticket uint64
	stamp  Stamp
}

const (
	envelopeSize = int(unsafe.Sizeof(Envelope{}))
	// dataOffset puts data on a cache line in a ring, whose own header takes 8 bytes.
	dataOffset = 56
)

func envelopeOf(frame []byte) *Envelope {
	return (*Envelope)(unsafe.Pointer(unsafe.SliceData(frame[:envelopeSize])))
}

func headerOf(frame []byte) *header {
	return (*header)(unsafe.Pointer(unsafe.SliceData(frame[:dataOffset])))
}

// chunkLimit returns the largest frame for a peer that data cannot reach directly.
func chunkLimit(f fabric.Fabric) int {
	if router, ok := f.(interface{ NearFrame() int }); ok {
		return router.NearFrame()
	}
	return f.MaxFrame()
}

// chunk returns how much of a message of the given size goes into one frame. The receiver copies
// one chunk out while the sender copies the next in, so even a medium message needs several.
func (e *Engine) chunk(p *peer, size int64) int64 {
	if size <= int64(e.shared.MaxBytes) {
		return size
	}
	if p.directFrame > 0 {
		return int64(p.directFrame - dataOffset)
	}
	// A frame costs about as much as this many bytes, and the last one's copy overlaps with nothing.
	const frameCost, unit = 4 << 10, 128
	frames := max(1, int64(math.Sqrt(float64(size)/frameCost)+0.5))
	return min((size+frames*unit-1)/(frames*unit)*unit, int64(e.maxFrame-dataOffset))
}
