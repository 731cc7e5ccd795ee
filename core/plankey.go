package core

import (
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/handle"
	"dunlin/core/sched"
	"dunlin/fabric/sys/mem"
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

// A noted is the contents of a call's arrays.
type noted struct {
	words  [mostNoted]uint32
	length int // more than fit, if the call is not to be kept
}

const mostNoted = 256

// add notes n elements. It returns a digest of them, so that calls which differ only there get different sets.
func (w *noted) add(a *Array, n int) (digest int64) {
	first, words := w.length, n*int(a.Width/4)
	if w.length += words; w.length > mostNoted || a.Addr < mem.FirstAddress {
		w.length = mostNoted + 1
		return 0
	}
	for i := range words {
		word := *mem.At[uint32](a.Addr + uintptr(4*i))
		w.words[uint(first+i)%mostNoted], digest = word, digest*31+int64(word)
	}
	return digest
}

// addBlocks notes the arrays for n ranks, and returns what stands for them in a key.
func (w *noted) addBlocks(b *Blocks, n int) (count int64) {
	if n > 0 {
		if count = w.add(&b.Counts, n)*31 + w.add(&b.Displs, n); b.Types.Width != 0 {
			count = count*31 + w.add(&b.Types, n)
		}
		count = count<<12 | int64(b.Counts.Width<<8|b.Displs.Width<<4|b.Types.Width)
	}
	return count
}

func (w *noted) equals(words []uint32) bool {
	return len(words) == w.length && slices.Equal(words, w.words[:len(words)])
}

// plannedType returns the datatype, or for an array of them one that stands for any that can be freed.
func (b *Blocks) plannedType() handle.ID {
	if b.Types.Width != 0 {
		return handle.Make(handle.Datatype, 0)
	}
	return b.Type
}

// repeatGathering is repeat for a call that receives blocks from n ranks.
func (p *Process) repeatGathering(c *Comm, call planCall, send *Data, recv *Blocks, n int) *Request {
	p.plans.arrays.length = 0
	return p.adapt(c, call|withArrays|send.planned(), send.Count, p.plans.arrays.addBlocks(recv, n), handlePair(send.Type, recv.plannedType()), send.Addr, recv.Addr)
}

// repeatScattering is repeat for a call that sends blocks to n ranks.
func (p *Process) repeatScattering(c *Comm, call planCall, send *Blocks, n int, recv *Data) *Request {
	p.plans.arrays.length = 0
	return p.adapt(c, call|withArrays|recv.planned(), p.plans.arrays.addBlocks(send, n), recv.Count, handlePair(send.plannedType(), recv.Type), send.Addr, recv.Addr)
}

// repeatExchange is repeat for a call with blocks on both sides.
func (p *Process) repeatExchange(c *Comm, call planCall, send *Blocks, dests int, recv *Blocks, sources int) *Request {
	w := &p.plans.arrays
	w.length = 0
	return p.adapt(c, call|withArrays, w.addBlocks(send, dests), w.addBlocks(recv, sources), handlePair(send.plannedType(), recv.plannedType()), send.Addr, recv.Addr)
}

func regionOfAll(blocks []datatype.Buffer) (all sched.Region) {
	for _, b := range blocks {
		all = all.Join(sched.RegionOf(b, 1))
	}
	return all
}
