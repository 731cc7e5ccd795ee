package p2p

import (
	"slices"

	"dunlin/core/wire"
	"dunlin/fabric"
)

// A queuedHeader is a frame that is no part of a message: a CTS, credit, a cancel, or part of a control message.
// These go out in order, and overtake the messages that wait for room.
type queuedHeader struct {
	wire.Header
	completes *Request // once the frame is out; may be nil
	data      []byte   // of a control message, or the tail of a key
}

// isTraffic reports whether the frame is counted in PeerState.
func (h queuedHeader) isTraffic() bool { return h.Kind != wire.Control }

// sendHeader sends a frame that is only a header, now or as soon as there is room.
func (e *Engine) sendHeader(p *peer, h wire.Header) { e.sendHeaderThen(p, h, nil) }

func (e *Engine) sendHeaderThen(p *peer, h wire.Header, completes *Request) {
	e.enqueue(p, queuedHeader{Header: h, completes: completes})
}

func (e *Engine) enqueue(p *peer, h queuedHeader) {
	if p.loss != nil {
		if h.completes != nil {
			e.complete(h.completes)
		}
		return
	}
	e.connected(p.id)
	if p.headers = append(p.headers, h); !e.flushHeaders(p) {
		e.block(p)
	}
}

// flushHeaders sends what there is room for, and reports whether that is all.
func (e *Engine) flushHeaders(p *peer) bool {
	for ; p.headersSent < len(p.headers); p.headersSent++ {
		h := &p.headers[p.headersSent]
		frame := e.fabric.Reserve(p.id, wire.HeaderSize+len(h.data))
		if frame == nil {
			return false
		}
		copy(frame[wire.HeaderSize:], h.data)
		if *wire.HeaderOf(frame) = h.Header; h.isTraffic() {
			e.commit(p)
		} else {
			e.fabric.Commit(p.id)
			e.committed++
		}
		if h.completes != nil {
			e.complete(h.completes)
		}
	}
	p.headers, p.headersSent = p.headers[:0], 0
	return true
}

// SendControl sends a control message, which is not empty, to a peer's Observer. It takes no credit, matches no
// receive and is in no count of traffic. It arrives after the frames that have already left. The engine keeps data,
// and does not wait, so this may be called in the middle of progress.
func (e *Engine) SendControl(to fabric.Peer, topic wire.Topic, data []byte) {
	p, h := e.peer(to), wire.Header{Envelope: wire.Envelope{Kind: wire.Control}, ID: uint32(topic), Size: int64(len(data))}
	for part := range slices.Chunk(data, e.maxFrame-wire.HeaderSize) {
		h.Size -= int64(len(part))
		e.enqueue(p, queuedHeader{Header: h, data: part})
	}
}

func (e *Engine) onControl(p *peer, frame []byte) {
	h := wire.HeaderOf(frame)
	if p.control = append(p.control, frame[wire.HeaderSize:]...); h.Size > 0 {
		return
	}
	data := p.control
	p.control = nil
	if receive := e.Observer.Control[h.ID]; receive != nil {
		receive(p.id, data)
	}
}
