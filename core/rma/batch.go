package rma

import (
	"slices"
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/fabric/sys/mem"
)

// A header starts a batch. The accesses follow, and the first byte of each is its kind:
//
//	simple      entry, origin data, compare data
//	general     kind, operation, 3 sizes, target buffer, origin data, compare data
//	firstPiece  the same
//	nextPiece   the same without the target buffer
//
// The operation is a std constant, or 0 for a put or a get. The sizes are those of the origin, compare and
// result data. These four are varints. A reply is a fault and then the results, in the order of the accesses.
type header struct {
	reply        uint32 // bytes; 0 if none is wanted
	lock, unlock mode   // to take first, and to release at the end; closed for none
	flags        flags
	barrier      callSet // not 0 if the batch is its origin's last before a barrier
}

type flags uint8

const (
	afterPost       flags = 1 << iota // the batch waits until its target has posted to its origin
	hasSeparateData                   // some of its data is in messages of its own
	completes                         // it ends the epoch of MPI_Win_start
)

// The kinds of access in a batch.
const (
	general byte = iota
	firstPiece
	nextPiece
	simple
)

// An entry describes a SimpleAccess. It is short enough for a batch with one atomic operation to fit a cache line.
type entry struct {
	kind, op             uint8
	element              uint16 // a std constant
	count                uint16
	hasOrigin, hasResult bool
	offset               int64
}

// swapOp stands in an entry for MPI_Compare_and_swap.
const swapOp = 0xff

// A fault is the first access since the last reply that left the attached memory. It is empty if none did.
type fault = region

const (
	headerSize = int(unsafe.Sizeof(header{}))
	entrySize  = int(unsafe.Sizeof(entry{}))
	faultSize  = int64(unsafe.Sizeof(fault{}))

	// inlineLimit is the most data of a put or get that is copied through a batch or a reply.
	inlineLimit = 8 << 10
)

// at views the start of a block.
func at[T any](block []byte) *T { return mem.At[T](mem.Addr(block)) }

// goesSeparately reports whether an access's data of that size goes in a message of its own.
func goesSeparately(atomic bool, size int64) bool { return !atomic && size > inlineLimit }

// fetched returns the bytes that an access reads.
func (a *Access) fetched() int64 { return min(a.Result.Size(), a.Target.Size()) }

func (a *Access) appendTo(wire []byte) []byte {
	id := 0
	if a.Op != nil {
		id = a.Op.ID()
	}
	wire = a.Target.AppendTo(datatype.AppendInts(append(wire, general), int64(id), a.Origin.Size(), a.Compare.Size(), a.fetched()))
	if !goesSeparately(a.Op != nil, a.Origin.Size()) {
		wire = appendPacked(wire, a.Origin)
	}
	return appendPacked(wire, a.Compare)
}

func (r *SimpleAccess) appendTo(wire []byte, offset int64) []byte {
	start, size := len(wire), int(r.size())
	wire = slices.Grow(wire, entrySize+2*size)[:start+entrySize]
	e := at[entry](wire[start:])
	e.kind, e.op, e.element, e.count, e.offset = simple, 0, uint16(r.Type.ID()), uint16(r.Count), offset
	if e.hasOrigin, e.hasResult = r.Origin != 0, r.Result != 0; e.hasOrigin {
		wire = append(wire, mem.Bytes(r.Origin, size)...)
	}
	if r.Compare != 0 {
		e.op, wire = swapOp, append(wire, mem.Bytes(r.Compare, size)...)
	} else if r.Op != nil {
		e.op = uint8(r.Op.ID())
	}
	return wire
}

func appendPacked(wire []byte, data datatype.Buffer) []byte {
	var cursor datatype.Cursor
	cursor.Reset(data)
	return appendNext(wire, &cursor, data.Size())
}

func appendNext(wire []byte, data *datatype.Cursor, size int64) []byte {
	start := len(wire)
	wire = slices.Grow(wire, int(size))[:start+int(size)]
	data.Pack(wire[start:])
	return wire
}
