package p2p

import (
	"math"
	"time"

	"dunlin/fabric/sys/fifo"
	"dunlin/fabric/sys/limit"
)

// An offer is an RTS whose send may be buffered. The receiver may fetch its data before it has a receive (fetch.go).
//
// MPI need not buffer a send, but vendors buffer any number of messages up to some size, and programs rely on it.
// A rank keeps to its budget, and leaves messages over EagerLimit with their senders, only until that holds the job up:
//
//   - Once a deadlock is proved that buffering would end, it buffers any number.
//   - No proof covers a loop that polls, or another job. So once a rank has spent stallTime in MPI with nothing
//     to do and no offer taken, it buffers up to stallFactor times its budget.
const (
	// BufferedLimit is the largest message that is buffered, unless BufferAnySize is called.
	BufferedLimit = 256 << 10

	stallTime   = 3 * time.Second // a thread that sleeps counts only part of its time
	stallFactor = 4
	endlessRoom = 1 << 50
)

// buffering is the state of the offers that have no receive.
type buffering struct {
	offers      int                 // that are held
	largeOffers fifo.List[*Message] // those over EagerLimit, oldest first
	room        int64               // for all messages, once it buffers large ones too
	stall       limit.Limit
	stalling    bool
	anySize     bool
}

// BufferAnySize lifts BufferedLimit for this rank's sends.
func (e *Engine) BufferAnySize() { e.anySize = true }

// BufferAll makes this rank buffer any number of messages, and reports whether that is a change.
func (e *Engine) BufferAll() bool {
	before := e.room
	e.bufferUpTo(endlessRoom)
	return e.room != before
}

// bufferable reports whether the receiver may take a send's data before it has a receive.
func (e *Engine) bufferable(r *Request) bool {
	return !r.Synchronous && (r.size <= BufferedLimit || e.anySize)
}

// offersLike returns the list that an offer belongs in.
func (e *Engine) offersLike(m *Message) *fifo.List[*Message] {
	if m.size > EagerLimit {
		return &e.largeOffers
	}
	return &m.from.offers
}

// withholds reports whether this rank could let a sender go on by buffering more.
func (e *Engine) withholds() bool { return e.offers > 0 && e.config.Budget > 0 && e.room < endlessRoom }

// considerOffers runs when there is nothing else to do, and reports whether it has fetched any.
func (e *Engine) considerOffers() bool {
	before := e.offers
	switch {
	case e.room > 0 || e.background || !e.withholds():
	case !e.stalling:
		e.stalling, e.stall = true, limit.New(stallTime)
	case e.stall.Expired():
		e.bufferUpTo(stallFactor * e.config.Budget)
	}
	for first := e.largeOffers.First(); first != nil && e.heldCost+cost(first.Item.size) <= e.room; first = e.largeOffers.First() {
		e.fetch(first.Item)
	}
	return e.offers < before
}

func (e *Engine) bufferUpTo(room int64) {
	if e.config.Budget == 0 || room <= e.room {
		return
	}
	if e.room, e.config.Budget, e.fullShare = room, room, room; room == endlessRoom {
		e.unshared = math.MaxInt64
	}
	for _, p := range e.peers {
		if p != nil {
			e.fetchOffers(p)
		}
	}
}

// releaseSender completes the send of a dropped offer, as if the message had been buffered.
func (e *Engine) releaseSender(p *peer, offer uint32) {
	if offer != 0 && e.config.Budget > 0 {
		e.sendHeader(p, ctsFor(offer))
	}
}
