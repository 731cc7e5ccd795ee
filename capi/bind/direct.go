package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/args"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// This file has what the generated code uses with no description of the function. Most of it is inlined.

func (c *call) language(f *frame.Call) *dialect { return c.languages[f.Binding%frame.Bindings] }

// widthIn returns 8 if the call's binding has its bit set in wide, and otherwise 4.
func widthIn(f *frame.Call, wide uint32) uintptr { return uintptr(4 + wide<<2>>(f.Binding%32)&4) }

func putInt(addr int64, value int) { *mem.At[int32](uintptr(addr)) = int32(value) }

func putBool(addr int64, value bool) { *mem.At[int32](uintptr(addr)) = int32(number(value)) }

func putWord(addr, value int64) { *mem.At[int64](uintptr(addr)) = value }

// putCount stores MPI_UNDEFINED for a count that does not fit, as the standard says.
func putCount(addr int64, width uintptr, value int64) {
	if width == 8 {
		putWord(addr, value)
		return
	}
	if value != int64(int32(value)) {
		value = std.UNDEFINED
	}
	putInt(addr, int(value))
}

// refuseNull is for an output array that is null, which it may be if it takes no elements.
func (c *call) refuseNull(i, n int) {
	c.prepare()
	c.present(i, n)
}

func putInts(addr int64, values []int) {
	for i, value := range values {
		putInt(addr+4*int64(i), value)
	}
}

func (b *Binding) putRanks(addr int64, values []int) {
	for i, value := range values {
		putInt(addr+4*int64(i), int(b.ranks.fromCore(int32(value))))
	}
}

func putBools(addr int64, values []bool) {
	for i, value := range values {
		putBool(addr+4*int64(i), value)
	}
}

func putWeights(addr int64, values []int) {
	if addr != std.UNWEIGHTED && addr != std.WEIGHTS_EMPTY {
		putInts(addr, values)
	}
}

// putIndices stores positions in an array of requests, which Fortran counts from 1.
func (c *call) putIndices(addr int64, values []int) {
	first := int(number(c.fortran()))
	for i, value := range values {
		putInt(addr+4*int64(i), first+value)
	}
}

// putConstant is for a set that holds no handles.
func (d *dialect) putConstant(s set, addr int64, value int) {
	translated, _ := d.out[s](int64(value))
	putInt(addr, int(translated))
}

// keyval is constant for the one kind of handle that the core takes as a number.
func (b *Binding) keyval(value int64) int {
	d := b.dialects[frame.C]
	if id, dynamic := d.handles.id(setKeyval, value); dynamic {
		return int(id)
	}
	if id, predefined := d.in[setKeyval](value); predefined {
		return int(id)
	}
	return 0
}

// constant translates a value that the frame holds. The front end has made it C's.
func (b *Binding) constant(s set, value int64) int { return int(b.dialects[frame.C].toCore(s, value)) }

// bits translates constants that are ORed together. A bit that is none of them becomes args.Invalid's.
func (b *Binding) bits(s set, value int64) int {
	if value == 0 {
		return 0
	}
	return b.eachBit(s, uint32(value))
}

func (b *Binding) eachBit(s set, value uint32) (bits int) {
	for ; value != 0; value &= value - 1 {
		bits |= b.constant(s, int64(value&-value))
	}
	return bits
}

func (d *dialect) valueAt(addr int64) int64 { return mem.Integer(uintptr(addr), d.handleSize) }

// addedID returns a value's ID if it is a handle that was made at run time, and otherwise a number that is no
// such handle's ID.
func (d *dialect) addedID(s set, value int64) int64 { return value - d.offsets[s] }

func (d *dialect) putAdded(s set, addr int64, id handle.ID) {
	store(uintptr(addr), d.handleSize, int64(id)+d.offsets[s])
}

func (d *dialect) putDefined(s set, addr int64, id handle.ID) {
	store(uintptr(addr), d.handleSize, d.fromCore(s, int64(id)))
}

func (d *dialect) putNull(s set, addr int64) { store(uintptr(addr), d.handleSize, d.nulls[s]) }

// negatives translates a set whose constants are small negative numbers, and whose other values stay as they are.
type negatives struct{ in, out [8]int32 }

func (d *dialect) negatives(s set) (n negatives) {
	for i := range n.in {
		n.in[i], n.out[i] = int32(d.toCore(s, int64(^i))), int32(d.fromCore(s, int64(^i)))
	}
	return n
}

func (n *negatives) toCore(value int64) int {
	if value >= 0 {
		return int(value)
	}
	if i := uint64(^value); i < uint64(len(n.in)) {
		return int(n.in[i])
	}
	return args.Invalid
}

func (n *negatives) fromCore(value int32) int32 {
	if i := uint32(^value); i < uint32(len(n.out)) {
		return n.out[i]
	}
	return value
}
