package rma

import (
	"bytes"
	"math/bits"

	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A SimpleAccess is an access whose buffers are all Count elements of one named type without gaps.
// It reads the target into Result, and then changes it with Origin.
type SimpleAccess struct {
	Origin, Result, Compare uintptr // 0 for those that it does not have
	Count                   int64   // positive
	Type                    *datatype.Type
	Op                      *op.Op      // nil in a put, a get or a swap
	Completion              *Completion // may be nil
}

func (r *SimpleAccess) size() int64 { return r.Count * r.Type.Size() }

// offset returns where size bytes at a displacement begin, and whether they are within the memory.
func (m *Memory) offset(disp, size int64) (int64, bool) {
	high, low := bits.Mul64(uint64(disp), uint64(m.Unit))
	return int64(low), high == 0 && size <= m.Size && low <= uint64(m.Size-size)
}

// DirectAddress returns the address of size bytes of a near target, for a put or a get to copy at once.
// It returns 0 for any other, and unless the epoch and the window allow the access.
func (w *Window) DirectAddress(rank int, disp, size int64, put bool) uintptr {
	if uint(rank) >= uint(len(w.targets)) {
		return 0
	}
	t := &w.targets[rank]
	offset, within := t.offset(disp, size)
	if !within || t.control == nil || !w.allows(t) {
		return 0
	}
	if put {
		w.process.stored = true
	}
	return t.Base + uintptr(offset)
}

// Move copies between buffers that do not overlap.
func Move(to, from uintptr, size int64) {
	const short = 256 // for which mem.Copy would only be one more call
	switch {
	case size == 8:
		*mem.At[uint64](to) = *mem.At[uint64](from)
	case size == 4:
		*mem.At[uint32](to) = *mem.At[uint32](from)
	case size <= short:
		copy(mem.Bytes(to, int(size)), mem.Bytes(from, int(size)))
	default:
		mem.Copy(mem.Bytes(to, int(size)), mem.Bytes(from, int(size)))
	}
}

// IssueSimple begins an access, or reports false and leaves it to Issue: one that is wrong, or rare.
func (w *Window) IssueSimple(r *SimpleAccess, rank int, disp int64) bool {
	if uint(rank) >= uint(len(w.targets)) {
		return false
	}
	t, size := &w.targets[rank], r.size()
	offset, within := t.offset(disp, size)
	if !within {
		if offset = disp; w.Flavor != std.WIN_FLAVOR_DYNAMIC || t.control != nil { // only a far target checks for itself
			return false
		}
	}
	if t.mode == awaitingPost {
		w.link(rank).awaitPost()
	} else if !w.allows(t) {
		return false
	}
	if t.control != nil {
		r.apply(t.Base+uintptr(offset), t.control)
		w.process.stored = w.process.stored || r.Origin != 0
		return true
	}
	l := w.link(rank)
	if size > inlineLimit || l.byRDMA && r.Op == nil && r.Compare == 0 {
		return false
	}
	l.addSimple(r, offset)
	return true
}

// apply carries the access out on memory that this process can reach.
func (r *SimpleAccess) apply(target uintptr, c *control) {
	size := r.size()
	switch {
	case r.Op == nil && r.Result == 0:
		Move(target, r.Origin, size)
	case r.Op == nil && r.Origin == 0:
		Move(r.Result, target, size)
	case r.Result != 0 && r.Count == 1:
		r.fetchOne(target, size, c)
	default:
		if c.latch(); r.Result != 0 {
			Move(r.Result, target, size)
		}
		r.combine(target, size)
		c.unlatch()
	}
}

// fetchOne stores the result last, since programs get away with giving it the other buffers' place.
func (r *SimpleAccess) fetchOne(target uintptr, size int64, c *control) {
	if size == 8 {
		c.latch()
		old := *mem.At[uint64](target)
		if r.Compare == 0 {
			r.combine(target, size)
		} else if old == *mem.At[uint64](r.Compare) {
			*mem.At[uint64](target) = *mem.At[uint64](r.Origin)
		}
		c.unlatch()
		*mem.At[uint64](r.Result) = old
		return
	}
	var room [32]byte
	c.latch()
	old := room[:copy(room[:], mem.Bytes(target, int(size)))]
	if r.Compare == 0 {
		r.combine(target, size)
	} else if bytes.Equal(old, mem.Bytes(r.Compare, len(old))) {
		Move(target, r.Origin, size)
	}
	c.unlatch()
	copy(mem.Bytes(r.Result, len(old)), old)
}

func (r *SimpleAccess) combine(target uintptr, size int64) {
	switch {
	case r.Origin == 0:
	case r.Op.ID() == std.REPLACE:
		Move(target, r.Origin, size)
	default:
		r.Op.ApplyValues(r.Type, r.Origin, target, int(r.Count))
	}
}
