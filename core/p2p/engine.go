// Package p2p moves messages over a fabric: protocols, flow control, matching and progress.
//
// A message of up to EagerLimit bytes is sent at once while its sender has credit. Any other is
// announced, and its data follows when a receive has matched it. All work happens on the calling
// thread, under the engine's lock, and allocates nothing once the pools are warm.
package p2p

import (
	"time"

	"dunlin/core/mem"
	"dunlin/core/profile"
	"dunlin/core/site"
	"dunlin/fabric"
	"dunlin/fabric/fifo"
)

// EagerLimit is the largest message that is sent before the receiver asks for it.
const EagerLimit = 64 << 10

// Config is what an Engine needs from its process.
type Config struct {
	Fabric   fabric.Fabric
	Peers    int
	Shared   *Shared
	Patience Patience
	Budget   int64 // unexpected data to hold for all peers together; the same on every rank

	// Far, if set, reports whether a peer's frames are memory that is best written with streaming stores.
	Far func(fabric.Peer) bool
	// Copier, if set, moves large data from the peers that it can.
	Copier fabric.Copier
	// Calling, if set, holds the call of whichever thread has the lock.
	Calling *site.Call
	// Lost and Aborted end the process.
	Lost    func(p fabric.Peer, cause error)
	Aborted func(status int)
}

// An Engine is one process's end of all its traffic.
type Engine struct {
	config   Config
	fabric   fabric.Fabric
	direct   fabric.Direct  // nil if the fabric is not one
	batcher  fabric.Batcher // likewise
	shared   *Shared
	maxFrame int
	shares
	buffering

	peers        []*peer // nil until used
	blocked      []*peer // those with frames to send and no room
	contexts     slots[Context]
	generations  []uint32       // by context slot
	spentSlots   []uint32       // of contexts: they have been through all their generations
	awaiting     slots[Request] // sends that wait for the receiver's answer
	announced    map[announcement]*Message
	spareFetches []*fetch
	tasks        []Task
	committed    int // frames sent, to tell progress from idleness
	sleepers     int
	attempts     []Attempter
	alarm        time.Duration // the most that the next sleep may last; 0 for no limit

	watch *watcher // nil unless it looks for deadlock
	loans int      // buffers that the fabric has, and other work outside the engine

	service    *service // nil until it is needed
	background bool     // it holds the lock
	polls      uint64   // by the program's threads
	served     int
	postponed  []Task

	// Released, if set, learns of each context that has been given up. It may be in the middle of progress.
	Released func(*Context)

	// Tallies, if set before any traffic, count what goes to each of the first peers.
	Tallies []profile.Tally
	// Inspector may be nil.
	Inspector Inspector
	// Retag, if set, gives the tag under which a message matches. Its status keeps the one that it came with.
	Retag          func(stamp Stamp, tag int32) int32
	unanswered     int // questions of AwaitDelivery
	heldCollective int // messages

	// Scratch is memory for the duration of an operation.
	Scratch mem.Pool
	spare   []*Message
	staging []byte // for packing data that is then streamed
}

// peer is the state of the traffic with one process.
type peer struct {
	*Peer
	id        fabric.Peer
	connected bool
	blocked   bool
	stamped   bool // it has been sent a stamped message

	directFrame int // from fabric.Direct

	controls     []control // to send; they overtake messages
	controlsSent int
	outbox       queue // sends that are not out yet, in order
	granted      queue // sends whose data the receiver has asked for, in the order that it asked

	note []byte // as much as has arrived

	expected queue // receives whose data is to come, in the order of their grants
	// The eager message that is still arriving goes into one of these.
	partial *Message
	filling *Request

	share    int64               // of the budget, for its messages
	waiting  bool                // in Engine.waiting
	heldCost int64               // of the data in unexpected messages
	offers   fifo.List[*Message] // the held ones of up to EagerLimit that could be fetched, oldest first
}

// New returns an engine. Its methods need the lock in config.Shared.
func New(config Config) *Engine {
	const maxShort = 16 << 10 // a larger message gains from being in several frames
	config.Shared.MaxBytes = uint32(min(maxShort, config.Fabric.MaxFrame()-dataOffset))
	if config.Calling == nil {
		config.Calling = new(site.Call)
	}
	e := &Engine{
		config: config, shared: config.Shared,
		maxFrame:  chunkLimit(config.Fabric),
		shares:    newShares(config.Budget, config.Peers),
		peers:     make([]*peer, config.Peers),
		announced: map[announcement]*Message{},
	}
	e.Widen(config.Fabric)
	return e
}

// Widen replaces the fabric by one that contains it, with the same bell and no smaller MaxFrame.
func (e *Engine) Widen(f fabric.Fabric) {
	wasDirect := e.direct != nil
	e.fabric = f
	if e.direct, _ = f.(fabric.Direct); e.direct != nil && !wasDirect {
		e.shared.Busy += e.shared.Posted // as countPosted would have
		for _, p := range e.peers {
			if p != nil {
				p.directFrame = e.direct.DirectFrame(p.id) // a router learns of the peer by this
			}
		}
	}
	e.batcher, _ = f.(fabric.Batcher)
	e.Notify() // a sleeper has yet to poll the new part
}

// Calling returns the MPI call that this thread is in, or nil.
func (e *Engine) Calling() site.Call { return *e.config.Calling }

func (e *Engine) peer(id fabric.Peer) *peer {
	if uint(id) < uint(len(e.peers)) && e.peers[id] != nil {
		return e.peers[id]
	}
	return e.newPeer(id)
}

func (e *Engine) newPeer(id fabric.Peer) (p *peer) {
	if int(id) < e.config.Peers {
		p = &peer{Peer: mem.Static[Peer](), id: id, share: e.firstShare}
	} else {
		p = e.admit(id)
	}
	p.Credit, p.Slack = p.share, batch(p.share)
	if e.direct != nil {
		p.directFrame = e.direct.DirectFrame(id)
	}
	if int(id) < len(e.Tallies) {
		p.Tally = mem.Addr(e.Tallies[id:])
	}
	e.peers[id] = p
	return p
}

func (e *Engine) connected(id fabric.Peer) *peer {
	p := e.peer(id)
	if !p.connected {
		if err := e.fabric.Connect(id); err != nil {
			e.config.Lost(id, err)
		}
		p.connected = true
	}
	return p
}

// PeerState connects to a peer and returns the state of the traffic with it.
func (e *Engine) PeerState(id fabric.Peer) *Peer { return e.connected(id).Peer }
