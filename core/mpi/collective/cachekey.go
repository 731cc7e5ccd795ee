package collective

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/fabric/sys/mem"
)

// This file turns a collective's Data and Blocks into what its plan is known by.

// cachedData looks up the plan of a call with two sides.
func (p *Part) cachedData(c *object.Comm, call planCall, send, recv *args.Data) *request.Request {
	return p.cached(c, call|sectionFlag(send)|sectionFlag(recv), send.Count, recv.Count, handlePair(send.Type, recv.Type), send.Addr, recv.Addr)
}

// sectionFlag keeps a call with a Fortran array section out of the cache.
func sectionFlag(d *args.Data) planCall {
	if d.Section != nil {
		return unrepeatable
	}
	return 0
}

// An arrayCopy is the contents of a call's arrays.
type arrayCopy struct {
	words  [mostCopied]uint32
	length int // more than fit, if the call is not to be kept
}

const mostCopied = 256

// add copies n elements. It returns a digest of them, so that calls which differ only there get different sets.
func (w *arrayCopy) add(a *args.Array, n int) (digest int64) {
	first, words := w.length, n*int(a.Width/4)
	if w.length += words; w.length > mostCopied || a.Addr < mem.FirstAddress {
		w.length = mostCopied + 1
		return 0
	}
	for i := range words {
		word := *mem.At[uint32](a.Addr + uintptr(4*i))
		w.words[uint(first+i)%mostCopied], digest = word, digest*31+int64(word)
	}
	return digest
}

// addBlocks copies the arrays for n ranks, and returns what stands for them in a key.
func (w *arrayCopy) addBlocks(b *args.Blocks, n int) (count int64) {
	if n > 0 {
		if count = w.add(&b.Counts, n)*31 + w.add(&b.Displs, n); b.Types.Width != 0 {
			count = count*31 + w.add(&b.Types, n)
		}
		count = count<<12 | int64(b.Counts.Width<<8|b.Displs.Width<<4|b.Types.Width)
	}
	return count
}

func (w *arrayCopy) equals(words []uint32) bool {
	return len(words) == w.length && slices.Equal(words, w.words[:len(words)])
}

// keyType returns the datatype for a key. For an array of datatypes it returns a made-up derived one, so
// that freeing any datatype makes the plan stale.
func keyType(b *args.Blocks) handle.ID {
	if b.Types.Width != 0 {
		return handle.Make(handle.Datatype, 0)
	}
	return b.Type
}

// cachedGather looks up the plan of a call that receives blocks from n ranks.
func (p *Part) cachedGather(c *object.Comm, call planCall, send *args.Data, recv *args.Blocks, n int) *request.Request {
	p.plans.arrays.length = 0
	return p.cachedElsewhere(c, call|withArrays|sectionFlag(send), send.Count, p.plans.arrays.addBlocks(recv, n), handlePair(send.Type, keyType(recv)), send.Addr, recv.Addr)
}

// cachedScatter looks up the plan of a call that sends blocks to n ranks.
func (p *Part) cachedScatter(c *object.Comm, call planCall, send *args.Blocks, n int, recv *args.Data) *request.Request {
	p.plans.arrays.length = 0
	return p.cachedElsewhere(c, call|withArrays|sectionFlag(recv), p.plans.arrays.addBlocks(send, n), recv.Count, handlePair(keyType(send), recv.Type), send.Addr, recv.Addr)
}

// cachedExchange looks up the plan of a call with blocks on both sides.
func (p *Part) cachedExchange(c *object.Comm, call planCall, send *args.Blocks, dests int, recv *args.Blocks, sources int) *request.Request {
	w := &p.plans.arrays
	w.length = 0
	return p.cachedElsewhere(c, call|withArrays, w.addBlocks(send, dests), w.addBlocks(recv, sources), handlePair(keyType(send), keyType(recv)), send.Addr, recv.Addr)
}
