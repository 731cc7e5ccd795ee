package datatype

import (
	"bytes"
	"encoding/binary"

	"dunlin/core/std"
)

// A Reader takes numbers and bytes off the front of a message. Past its end it gives zeros, and fails.
type Reader struct {
	Rest   []byte
	Failed bool
	Cache  *LayoutCache // may be nil
}

// AppendInts adds numbers for a Reader.
func AppendInts(wire []byte, values ...int64) []byte {
	for _, value := range values {
		wire = binary.AppendVarint(wire, value)
	}
	return wire
}

// Int reads a number.
func (r *Reader) Int() int64 {
	value, n := binary.Varint(r.Rest)
	r.Rest, r.Failed = r.Rest[max(n, 0):], r.Failed || n <= 0
	return value
}

// Bytes reads n bytes.
func (r *Reader) Bytes(n int64) (data []byte) {
	if n < 0 || n > int64(len(r.Rest)) {
		r.Failed = true
		return nil
	}
	data, r.Rest = r.Rest[:n], r.Rest[n:]
	return data
}

// How a buffer's data, or a loop's body, is described.
const (
	plain = iota
	nested
	irregular
)

// AppendTo describes to another process where a buffer's data lies, and its Basic type.
// The buffer is not empty.
func (b Buffer) AppendTo(wire []byte) []byte {
	t := b.Type
	wire = appendElement(wire, t.basic)
	if b.isRun() && (t.basic == nil || t.basic.dense) {
		return AppendInts(wire, plain, int64(b.Addr)+t.data.low, b.Size())
	}
	return t.loop.appendTo(AppendInts(wire, nested, int64(b.Addr), b.Count, t.extent, t.data.low, t.data.high))
}

// appendElement gives a type that has no name as the named ones that have its representation.
func appendElement(wire []byte, t *Type) []byte {
	switch {
	case t == nil:
		return AppendInts(wire, 0)
	case t.id != 0:
		return AppendInts(wire, int64(t.id))
	case t.kind == Pair:
		value, index, _ := t.Pair()
		return appendElement(appendElement(AppendInts(wire, std.DATATYPE_NULL), value), index)
	}
	for _, s := range scalars {
		if s.kind == t.kind && s.size == t.size {
			return AppendInts(wire, int64(s.id))
		}
	}
	return AppendInts(wire, 0)
}

func (l *loop) appendTo(wire []byte) []byte {
	wire = AppendInts(wire, l.offset, l.count, l.stride, l.size)
	switch {
	case l.inner != nil:
		return l.inner.appendTo(AppendInts(wire, nested))
	case l.parts == nil:
		return AppendInts(wire, plain)
	}
	wire = AppendInts(wire, irregular, int64(len(l.parts)))
	for _, p := range l.parts {
		if wire = AppendInts(wire, p.offset, p.end); p.loop == nil {
			wire = AppendInts(wire, plain)
		} else {
			wire = p.loop.appendTo(AppendInts(wire, nested))
		}
	}
	return wire
}

// Buffer undoes Buffer.AppendTo. The result serves for moving and combining data, and for nothing else.
func (r *Reader) Buffer() Buffer {
	element := r.element()
	if r.Int() == plain {
		if element == nil || !element.dense || element.size == 0 {
			element = Predefined(std.BYTE)
		}
		return Buffer{uintptr(r.Int()), r.Int() / element.size, element}
	}
	return Buffer{uintptr(r.Int()), r.Int(), r.layout(element)}
}

// LayoutCache remembers the last few types that Readers have built, so that reading them again makes no garbage.
type LayoutCache struct {
	wires [16][]byte
	types [16]*Type
	next  int
}

func (r *Reader) layout(element *Type) *Type {
	const longestKept = 64 << 10
	known, start := r.Cache, r.Rest
	for i := 0; known != nil && i < len(known.types) && known.types[i] != nil; i++ {
		if known.types[i].basic == element && bytes.HasPrefix(start, known.wires[i]) {
			r.Rest = start[len(known.wires[i]):]
			return known.types[i]
		}
	}
	t := &Type{basic: element, extent: r.Int()}
	t.data = interval{r.Int(), r.Int(), true}
	t.loop = r.loop()
	t.size = t.loop.count * t.loop.size
	if wire := start[:len(start)-len(r.Rest)]; known != nil && !r.Failed && len(wire) <= longestKept {
		known.wires[known.next], known.types[known.next] = append(known.wires[known.next][:0], wire...), t
		known.next = (known.next + 1) % len(known.types)
	}
	return t
}

func (r *Reader) element() *Type {
	id := r.Int()
	if id != std.DATATYPE_NULL {
		return Predefined(int(id))
	}
	value, index := Predefined(int(r.Int())), Predefined(int(r.Int()))
	if value == nil || index == nil {
		r.Failed = true
		return nil
	}
	return ValueIndex(value, index)
}

func (r *Reader) loop() loop {
	l := loop{offset: r.Int(), count: r.Int(), stride: r.Int(), size: r.Int()}
	switch r.Int() {
	case nested:
		l.inner = new(r.loop())
	case irregular:
		for n := r.Int(); n > 0 && !r.Failed; n-- {
			p := part{offset: r.Int(), end: r.Int()}
			if r.Int() == nested {
				p.loop = new(r.loop())
			}
			l.parts = append(l.parts, p)
		}
	}
	return l
}

// Runs yields the address and length of each gap-free piece of the buffer.
func (b Buffer) Runs(yield func(addr uintptr, length int64) bool) {
	if b.Size() > 0 {
		items := b.Type.loop.repeated(b.Count, b.Type.extent)
		items.runs(b.Addr, yield)
	}
}

func (l *loop) runs(base uintptr, yield func(uintptr, int64) bool) bool {
	for i := range l.count {
		addr := base + uintptr(l.offset+i*l.stride)
		if l.inner != nil && !l.inner.runs(addr, yield) || l.hasBlocks() && !yield(addr, l.size) {
			return false
		}
		for j, p := range l.parts {
			at := addr + uintptr(p.offset)
			if p.loop != nil && !p.loop.runs(at, yield) || p.loop == nil && !yield(at, partList(l.parts).size(j)) {
				return false
			}
		}
	}
	return true
}
