package p2p

import (
	"dunlin/fabric"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/fifo"
)

// NearWrap is where the 32-bit counters start, so that a fault in their wrapping shows in any test,
// and not only in a long job. It is even.
const NearWrap = 1<<32 - 16

// peer is the state of the traffic with one process.
type peer struct {
	// What a short message needs comes first.
	link    *ring.Link // the endpoint's Ring
	traffic *Traffic   // may be nil
	credit  int64      // eager data that may still be sent
	slack   int64      // eager data that may still be received before credit is due back
	backlog uint32     // sends in the outbox
	held    uint32     // its unexpected messages
	sent    uint32     // frames, except those of control messages
	handled uint32     // likewise

	id        fabric.Peer
	connected bool
	blocked   bool
	signed    bool // it has been sent a message with a call signature

	endpoint fabric.Endpoint // once it is connected
	loss     error           // why it is lost
	failed   []*transfer     // while it is not known whether this process survives that

	headers     []queuedHeader // to send; they overtake messages
	headersSent int
	outbox      queue // sends that are not out yet, in order
	cleared     queue // sends whose data the receiver has asked for, in the order that it asked

	control []byte // as much of a control message as has arrived

	expected queue // receives whose data is to come, in the order of their CTS frames
	// The eager message that is still arriving goes into one of these.
	partial *Message
	filling *Request

	share    int64               // of the budget, for its messages
	waiting  bool                // in Engine.waiting
	heldCost int64               // of the data in unexpected messages
	offers   fifo.List[*Message] // the held ones of up to EagerLimit that could be fetched, oldest first
}

func (e *Engine) peer(id fabric.Peer) *peer {
	if p := e.known(id); p != nil {
		return p
	}
	return e.newPeer(id)
}

// known returns nil for a peer that has not been used.
func (e *Engine) known(id fabric.Peer) *peer {
	if peers := e.peers; uint(id) < uint(len(peers)) {
		return peers[id]
	}
	return nil
}

func (e *Engine) newPeer(id fabric.Peer) (p *peer) {
	if int(id) < e.config.Peers {
		p = &peer{id: id, share: e.firstShare}
	} else {
		p = e.newInterJobPeer(id)
	}
	p.credit, p.slack = p.share, batch(p.share)
	if e.inbox != nil { // rings cost nothing to connect
		e.connect(p)
	}
	if e.Observer.Traffic != nil && int(id) < e.config.Peers {
		p.traffic = e.Observer.Traffic(id)
	}
	e.peers[id] = p
	return p
}

func (e *Engine) connected(id fabric.Peer) *peer {
	p := e.peer(id)
	if !p.connected {
		e.connect(p)
	}
	return p
}

func (e *Engine) connect(p *peer) {
	var err error
	if p.endpoint, err = e.fabric.Connect(p.id); err != nil {
		e.config.Lost(p.id, err)
	}
	p.link, p.connected = p.endpoint.Ring, true
}

// count adds a message to the peer's Traffic.
func (p *peer) count(size int64) {
	if p.traffic != nil {
		p.traffic.Messages++
		p.traffic.Bytes += uint64(size)
	}
}
