package p2p

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"dunlin/fabric"
	"dunlin/fabric/ring"
)

// The kinds of frame.
const (
	kindShort       = 1 + iota // a whole message, right after the envelope
	kindSynchronous            // the same, after a prefix with the id that the sender wants back
	kindEager                  // the start of a message; id is set if the sender wants kindGrant
	kindMore                   // more of the last kindEager
	kindAnnounce               // a message's envelope and size, without data
	kindOffer                  // the same, for a send that may be buffered: the receiver may fetch it early
	kindGrant                  // message id has matched: send size bytes of it
	kindReceived               // a kindGrant of no bytes, with the id in a prefix
	kindBulk                   // data for the oldest unfinished grant
	kindCredit                 // size more bytes of credit
	kindCancel                 // withdraw message id, unless it has matched
	kindCancelled              // message id is withdrawn
	kindNote                   // part of a note about deadlock, with size bytes still to come
	kindHelp                   // the receiver is pulling data, and has half of the work on offer
)

// An envelope starts every frame.
type envelope struct {
	Kind    uint32
	Context uint32 // as the receiver numbers it
	Source  int32  // the sender's rank in the communicator
	Tag     int32
}

// prefix returns the envelope as it is in memory.
func (e envelope) prefix() ring.Prefix {
	if cpu.IsBigEndian {
		return ring.Prefix{Low: uint64(e.Kind)<<32 | uint64(e.Context), High: uint64(e.Source)<<32 | uint64(uint32(e.Tag))}
	}
	return ring.Prefix{Low: uint64(e.Context)<<32 | uint64(e.Kind), High: uint64(e.Tag)<<32 | uint64(uint32(e.Source))}
}

// A header starts every frame but a short one, which has only the envelope.
type header struct {
	envelope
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
	envelopeSize = int(unsafe.Sizeof(envelope{}))
	// dataOffset puts data on a cache line in a ring, whose own header takes 8 bytes.
	dataOffset = 56
)

func envelopeOf(frame []byte) *envelope {
	return (*envelope)(unsafe.Pointer(unsafe.SliceData(frame[:envelopeSize])))
}

// secondOf returns what follows the envelope in kindSynchronous, kindReceived and kindStamped.
func secondOf(frame []byte) *ring.Prefix { return (*ring.Prefix)(unsafe.Pointer(stampOf(frame))) }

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
	if size <= int64(e.maxShort) {
		return size
	}
	if p.directFrame > 0 {
		return int64(p.directFrame - dataOffset)
	}
	// A frame costs about as much as this many bytes, and the last one's copy overlaps with nothing.
	const frameCost, unit = 4 << 10, 128
	most := int64(e.maxFrame - dataOffset)
	if size/most*frameCost >= most {
		return most
	}
	frames := int64(1) // the square root of size/frameCost, rounded
	for (frames*frames+frames)*frameCost+frameCost/4 <= size {
		frames++
	}
	return min((size+frames*unit-1)/(frames*unit)*unit, most)
}
