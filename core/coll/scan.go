package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// Scan gives each rank the combination of the buffers of the ranks up to it.
func Scan(t sched.Team, send, recv buffer, o *op.Op) {
	if send.Size() > 0 {
		r := reduction{Team: t, op: o}
		r.scan(send, recv, 0)
	}
}

// Exscan gives each rank the combination of the buffers of the ranks before it.
// It leaves rank 0's recv alone.
func Exscan(t sched.Team, send, recv buffer, o *op.Op) {
	if send.Size() == 0 {
		return
	}
	// Shifted up by a rank, the operands need only an inclusive scan.
	if t.Rank+1 < t.Size {
		t.Send(send, t.Rank+1)
	}
	if t.Rank == 0 {
		t.Fence()
		return
	}
	shifted := recv
	if send == recv {
		shifted = t.Scratch(recv)
	}
	t.Receive(shifted, t.Rank-1)
	t.Fence()
	r := reduction{Team: t, op: o}
	r.scan(shifted, recv, 1)
}

// scan is an inclusive scan among the ranks from first on.
func (r *reduction) scan(send, recv buffer, first int) {
	const segment = 32 << 10
	// A chain pays once it has enough segments to keep half of the ranks busy.
	if enough := int64(r.Size/2) + 1; send.Size() >= enough*segment && send.Count >= enough {
		r.inSegments(send, recv, segment, func(send, recv buffer) { r.prefixChain(send, recv, first) })
	} else {
		r.prefixDoubling(send, recv, first)
	}
	r.Fence()
}
