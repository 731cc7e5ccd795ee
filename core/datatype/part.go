package datatype

import (
	"sort"

	"dunlin/core/std"
)

// Part returns n of the buffer's packed bytes, from position on. Like a buffer from a Reader, the
// result serves for moving data, and for nothing else.
func (b Buffer) Part(position, n int64) Buffer {
	switch {
	case n == 0:
		return Bytes(nil)
	case b.isRun():
		return Buffer{b.Addr + uintptr(b.Type.data.low+position), n, Predefined(std.BYTE)}
	}
	items := b.Type.loop.repeated(b.Count, b.Type.extent)
	t := &Type{shape: shape{size: n, loop: items.cut(position, n)}}
	summary := t.loop.summary()
	t.data = interval{summary.Low, summary.High, true}
	return Buffer{b.Addr, 1, t}
}

// cut returns the loop over n packed bytes, after the first skip.
func (l *loop) cut(skip, n int64) (kept loop) {
	var parts storage
	body := skip / l.size
	add := func(piece loop, bodies int64) {
		parts.add(&piece, l.offset+body*l.stride)
		body, n = body+bodies, n-piece.count*piece.size
	}
	if skip %= l.size; skip > 0 {
		add(l.cutBody(skip, min(n, l.size-skip)), 1)
	}
	if whole := n / l.size; whole > 0 {
		add(loop{count: whole, stride: l.stride, size: l.size, inner: l.inner, parts: l.parts}, whole)
	}
	if n > 0 {
		add(l.cutBody(0, n), 1)
	}
	parts.finish(&kept)
	return kept
}

func (l *loop) cutBody(skip, n int64) (kept loop) {
	switch {
	case l.inner != nil:
		return l.inner.cut(skip, n)
	case l.parts == nil:
		return run(skip, n)
	}
	var parts storage
	for i, end := partList(l.parts).find(skip), skip+n; skip < end; i++ {
		p := &l.parts[i]
		within, length := skip-partList(l.parts).start(i), min(p.end, end)-skip
		piece := run(within, length)
		if p.loop != nil {
			piece = p.loop.cut(within, length)
		}
		parts.add(&piece, p.offset)
		skip += length
	}
	parts.finish(&kept)
	return kept
}

// find returns the part that holds a packed byte.
func (p partList) find(position int64) int {
	return sort.Search(len(p), func(i int) bool { return p[i].end > position })
}

// AddrOf returns the address of one of the buffer's packed bytes.
func (b Buffer) AddrOf(position int64) uintptr {
	offset := position / b.Type.size * b.Type.extent
	position %= b.Type.size
	for l := &b.Type.loop; l != nil; {
		offset += l.offset + position/l.size*l.stride
		position %= l.size
		if parts := partList(l.parts); parts == nil {
			l = l.inner
		} else {
			i := parts.find(position)
			l, offset, position = parts[i].loop, offset+parts[i].offset, position-parts.start(i)
		}
	}
	return b.Addr + uintptr(offset+position)
}

// BytesBefore returns how many packed bytes lie below an address, in a buffer whose runs are Ascending.
func (b Buffer) BytesBefore(addr uintptr) int64 {
	return int64(sort.Search(int(b.Size()), func(position int) bool { return b.AddrOf(int64(position)) >= addr }))
}

// An Order says how runs of data follow each other, from the most orderly to the least.
type Order uint8

// The orders.
const (
	Ascending   Order = iota // each run starts at or after the end of all before it
	Overlapping              // or at least not before their starts
	Unordered
)

// A RunSummary sums up the runs that data lies in. A run is a gap-free piece of memory.
type RunSummary struct {
	Low, High int64
	Runs      int64 // some may touch
	Order     Order

	first, last int64 // where the first and the last run start
}

// RunSummary sums up the buffer's runs, in addresses. It takes time for the type's description, not for its data.
func (b Buffer) RunSummary() RunSummary {
	if b.Size() == 0 {
		return RunSummary{}
	}
	items := b.Type.loop.repeated(b.Count, b.Type.extent)
	return items.summary().shifted(int64(b.Addr))
}

func oneRun(size int64) RunSummary { return RunSummary{High: size, Runs: 1} }

func (c RunSummary) shifted(by int64) RunSummary {
	c.Low, c.High, c.first, c.last = c.Low+by, c.High+by, c.first+by, c.last+by
	return c
}

func (c RunSummary) then(next RunSummary) RunSummary {
	switch {
	case c.Runs == 0:
		return next
	case next.first < c.last:
		c.Order = Unordered
	case next.first < c.High:
		c.Order = max(c.Order, Overlapping)
	}
	return RunSummary{min(c.Low, next.Low), max(c.High, next.High), c.Runs + next.Runs, max(c.Order, next.Order), c.first, next.last}
}

func (l *loop) summary() RunSummary {
	var body RunSummary
	switch {
	case l.inner != nil:
		body = l.inner.summary()
	case l.parts == nil:
		body = oneRun(l.size)
	}
	for i, p := range l.parts {
		next := oneRun(partList(l.parts).size(i))
		if p.loop != nil {
			next = p.loop.summary()
		}
		body = body.then(next.shifted(p.offset))
	}
	all := body
	if l.count > 1 {
		all = body.then(body.shifted((l.count - 1) * l.stride))
		all.Runs, all.Order = l.count*body.Runs, body.then(body.shifted(l.stride)).Order
	}
	return all.shifted(l.offset)
}
