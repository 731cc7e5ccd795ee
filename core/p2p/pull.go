package p2p

import (
	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/sys/mem"
)

// With a fabric.Copier, an announcement carries the address of data that has no gaps. The receiver pulls it
// from there, and then grants 0 bytes. If it cannot, it grants them all, and they come in frames as usual.
// So a bad buffer still faults in the process that passed it.

// prefersLending reports whether a send that could be eager should wait to be pulled. A ring is as fast only
// while each side has just its own copy to make.
func (e *Engine) prefersLending(p *peer, r *Request) bool {
	return r.Mutual && e.config.WaitPolicy.Spin > 0 && p.directFrame == 0 && e.lendingAddress(p, r) != 0
}

// lendingAddress returns where the receiver can pull a send's data from, or 0.
func (e *Engine) lendingAddress(p *peer, r *Request) uintptr {
	if r.size <= int64(e.maxShort) || r.Fresh && mem.SlowBetweenCaches || e.config.Copier == nil {
		return 0
	}
	if data, ok := r.Buffer.Contiguous(); ok && e.config.Copier.Copies(p.id) {
		return mem.Addr(data)
	}
	return 0
}

// pull reports whether it has got all the data that r needs.
func (e *Engine) pull(r *Request, a *arrival) bool {
	copier := e.config.Copier
	if a.ticket == 0 || a.from.directFrame > 0 || copier == nil || r.Sink != nil || !copier.Copies(e.connected(a.from.id).id) {
		return false
	}
	room, ok := r.Buffer.Contiguous()
	if !ok {
		return false
	}
	var helper fabric.Helper
	// A rank that is sending too is likely to be in an exchange, whose other side has its own data to pull.
	if r.left > EagerLimit && e.awaiting.count() == 0 && e.config.WaitPolicy.Spin > 0 {
		helper = handler{e}
	}
	if !copier.Pull(a.from.id, room[:r.left], uintptr(a.ticket), helper) {
		return false
	}
	r.left = 0
	return true
}

// AskForHelp implements fabric.Helper.
func (e handler) AskForHelp(p fabric.Peer) {
	e.sendHeader(e.peer(p), wire.Header{Envelope: wire.Envelope{Kind: wire.Help}})
}
