package p2p

import (
	"errors"

	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/sys/freelist"
	"dunlin/fabric/sys/mem"
)

// After an RTS, data with no gaps on either side can skip frames and go through a fabric.Memory:
//
//	fabric.ByGet   RTS with a key ──>  the receiver gets the data, and sends a CTS for 0 bytes
//	fabric.ByPut   RTS            ──>  the receiver sends a CTS with a key, and the sender puts the data
//
// Whenever either side cannot, the CTS asks for all of the data and has no key, and the data comes in frames.

// putFrom is the least data for which a put is worth the fabric's extra steps.
const putFrom = 16 << 10

// canPut stands in for the key in the RTS of a send that could be put.
var canPut = fabric.Key{1}

type bulk struct {
	freeTransfers freelist.List[transfer]
	releases      map[*Request]func() // of the sends that are exposed, if the fabric wants to know when they end
}

// A transfer is a request whose buffer the fabric has.
type transfer struct {
	engine  *Engine
	request *Request
	peer    *peer
	answers uint32 // of a get: the ID of the send
}

// prefersGet reports whether a send that could be eager should wait for its receiver to get it. A ring is as fast
// only while each side has just its own copy to make.
func (e *Engine) prefersGet(p *peer, r *Request) bool {
	if !r.Mutual || e.config.WaitPolicy.Spin == 0 || p.endpoint.Bulk != fabric.ByGet {
		return false
	}
	key := e.sourceKey(p, r)
	e.releaseSource(r)
	return key.Valid()
}

// sourceKey returns the key for a send's RTS, or the zero Key if its data must go in frames.
func (e *Engine) sourceKey(p *peer, r *Request) (key fabric.Key) {
	data, contiguous := r.Buffer.Contiguous()
	switch {
	case !contiguous:
	case p.endpoint.Bulk == fabric.ByPut:
		key = canPut
	case p.endpoint.Bulk == fabric.ByGet && r.size > int64(e.maxShort) && (!r.Fresh || !mem.SlowBetweenCaches):
		var release func()
		if key, release = p.endpoint.Memory.Expose(fabric.Region{Use: fabric.Source, Buffer: data, Peer: p.id}); release != nil {
			e.releases[r] = release
		}
	}
	return key
}

// releaseSource closes a send's buffer to its receiver, if sourceKey opened it.
func (e *Engine) releaseSource(r *Request) {
	if len(e.releases) == 0 {
		return
	}
	if release := e.releases[r]; release != nil {
		delete(e.releases, r)
		release()
	}
}

// emitRTS reports whether there was room.
func (e *Engine) emitRTS(p *peer, r *Request) bool {
	key := e.sourceKey(p, r)
	tail := wire.KeyTail(&key)
	frame := e.fabric.Reserve(p.id, wire.HeaderSize+len(tail))
	if frame == nil {
		e.releaseSource(r)
		return false
	}
	kind := wire.RTS
	if e.bufferable(r) {
		kind = wire.Offer
	}
	r.state, r.id = awaiting, e.awaiting.add(r)
	e.busy++
	p.signed = p.signed || r.Signature.Call != 0
	copy(frame[wire.HeaderSize:], tail)
	*wire.HeaderOf(frame) = wire.Header{Envelope: r.envelope(kind), Size: r.size, ID: r.id, Key: key[0], Signature: r.Signature}
	e.commit(p)
	return true
}

// answerRTS has the data come for a receive that has matched an RTS, and needs r.left bytes.
func (e *Engine) answerRTS(r *Request, a *arrival) {
	p := e.connected(a.from.id)
	room, contiguous := r.Buffer.Contiguous()
	usable := contiguous && a.key.Valid() && r.Sink == nil
	var key fabric.Key
	switch {
	case usable && p.endpoint.Bulk == fabric.ByGet:
		// A rank that is sending too is likely to be in an exchange, whose other side has its own data to get.
		idle := r.left > EagerLimit && e.awaiting.count() == 0 && e.config.WaitPolicy.Spin > 0
		t := e.newTransfer(p, r)
		t.answers = a.id
		p.endpoint.Memory.Move(fabric.Transfer{Peer: p.id, Key: a.key, Local: room[:r.left], Get: true, PeerIdle: idle, Done: t})
		return
	case usable && p.endpoint.Bulk == fabric.ByPut && r.left >= putFrom:
		t := e.newTransfer(p, r)
		if key, _ = p.endpoint.Memory.Expose(fabric.Region{Use: fabric.Destination, Buffer: room[:r.left], Peer: p.id, Done: t}); !key.Valid() {
			e.endTransfer(t)
		}
	}
	e.sendCTS(p, r, a.id, &key)
}

// sendCTS asks for r.left bytes, in frames unless the key is valid.
func (e *Engine) sendCTS(p *peer, r *Request, id uint32, key *fabric.Key) {
	if !key.Valid() {
		p.expected.push(r)
		e.busy++
	}
	cts := queuedHeader{Header: ctsFor(id), data: append([]byte(nil), wire.KeyTail(key)...)}
	cts.Size, cts.Key = r.left, key[0]
	e.enqueue(p, cts)
}

// put sends the data that a CTS with a key has asked for.
func (e *Engine) put(p *peer, r *Request, key fabric.Key) {
	data, _ := r.Buffer.Contiguous()
	p.endpoint.Memory.Move(fabric.Transfer{Peer: p.id, Key: key, Local: data[:r.left], Done: e.newTransfer(p, r)})
}

func (e *Engine) newTransfer(p *peer, r *Request) *transfer {
	t := e.freeTransfers.Take()
	*t = transfer{engine: e, request: r, peer: p}
	e.busy++
	e.outsideWork++
	return t
}

func (e *Engine) endTransfer(t *transfer) {
	e.busy--
	e.outsideWork--
	e.freeTransfers.Put(t)
}

// Complete implements fabric.Completion.
func (t *transfer) Complete(err error) {
	e, r, p, id := t.engine, t.request, t.peer, t.answers
	switch {
	case err == nil && id != 0:
		e.endTransfer(t)
		r.left = 0
		e.sendHeaderThen(p, ctsFor(id), r)
	case err == nil:
		e.endTransfer(t)
		e.complete(r)
	case p.loss != nil:
		e.endTransfer(t)
		e.fail(p, r)
	case errors.Is(err, fabric.ErrUseFrames):
		e.endTransfer(t)
		e.sendCTS(p, r, id, new(fabric.Key))
	default: // either the job is ending, or Lost follows
		p.failed = append(p.failed, t)
	}
}
