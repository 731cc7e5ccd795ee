package core

import (
	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/mem"
	"dunlin/core/sched"
)

// This file turns a collective's Data and Blocks into what its plan is known by.

// repeatData is repeat for a call with two sides.
func (p *Process) repeatData(c *Comm, call planCall, send, recv *Data) *Request {
	return p.repeat(c, call|send.planned()|recv.planned(), send.Count, recv.Count, handlePair(send.Type, recv.Type), send.Addr, recv.Addr)
}

func (d *Data) planned() planCall {
	if d.Section != nil {
		return unrepeatable
	}
	return 0
}

// noteArray adds n elements to those that a call withArrays is known by. It returns a digest of them, so
// that calls which differ only there get different sets.
func (p *Process) noteArray(a *Array, n int, call *planCall) (digest int64) {
	const mostElements = 64
	if n > mostElements || n > 0 && a.Addr < firstAddress {
		*call |= unrepeatable
		return 0
	}
	noted := p.plans.arrays
	for _, word := range mem.Slice[uint32](a.Addr, n*int(a.Width)/4) {
		noted, digest = append(noted, word), digest*31+int64(word)
	}
	p.plans.arrays = noted
	return digest
}

// anyType stands for an array of datatypes, any of which may be freed.
var anyType = handle.Make(handle.Datatype, 0)

// A planSide is the send or receive half of a call withArrays.
type planSide struct {
	call    planCall
	count   int64
	handle  handle.ID
	address uintptr
}

func dataSide(d *Data) planSide { return planSide{d.planned(), d.Count, d.Type, d.Addr} }

// blocksSide notes the arrays for n ranks.
func (p *Process) blocksSide(b *Blocks, n int) planSide {
	var call planCall
	digest := p.noteArray(&b.Counts, n, &call)*31 + p.noteArray(&b.Displs, n, &call)
	id := b.Type
	if b.Types.Width != 0 {
		digest, id = digest+p.noteArray(&b.Types, n, &call), anyType
	}
	return planSide{call, digest<<16 | int64(b.Counts.Width<<8|b.Displs.Width<<4|b.Types.Width), id, b.Addr}
}

// forgetArrays comes before a call's arrays are noted.
func (p *Process) forgetArrays() { p.plans.arrays = p.plans.arrays[:0] }

// repeatSides is repeat for a call withArrays.
func (p *Process) repeatSides(c *Comm, call planCall, send, recv planSide) *Request {
	return p.repeat(c, call|withArrays|send.call|recv.call, send.count, recv.count, handlePair(send.handle, recv.handle), send.address, recv.address)
}

func regionOfAll(blocks []datatype.Buffer) (all sched.Region) {
	for _, b := range blocks {
		all = all.Join(sched.RegionOf(b, 1))
	}
	return all
}
