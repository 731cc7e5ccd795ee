package rma

import (
	"slices"
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/core/mem"
)

// A batch is a header and then its accesses. Each access is its kind, the id of its operation (or 0), the
// sizes of its origin, compare and result data, its target buffer, and then the origin and compare data.
// The answer is a fault and then the results.
type header struct {
	answer int64  // bytes; 0 if none is wanted
	lock   uint32 // to take first: lane.Shared, lane.Exclusive or 0
	unlock uint32 // to give back at the end
}

// The kinds of access in a batch.
const (
	whole int64 = iota
	firstPiece
	nextPiece // which has no target buffer
)

// A fault is the first access since the last answer that left the attached memory. It is empty if none did.
type fault = region

const (
	headerSize = int(unsafe.Sizeof(header{}))
	faultSize  = int64(unsafe.Sizeof(fault{}))

	// inlineLimit is the most data of a put or get that is copied through a batch or an answer.
	inlineLimit = 8 << 10
)

// at views the start of a block from the scratch pool.
func at[T any](block []byte) *T { return mem.At[T](mem.Addr(block)) }

// apart reports whether an access's data of that size goes in a message of its own.
func apart(atomic bool, size int64) bool { return !atomic && size > inlineLimit }

// fetched returns the bytes that an access reads.
func (a *Access) fetched() int64 { return min(a.Result.Size(), a.Target.Size()) }

func (a *Access) appendTo(wire []byte) []byte {
	id := 0
	if a.Op != nil {
		id = a.Op.ID()
	}
	wire = a.Target.AppendTo(datatype.AppendInts(wire, whole, int64(id), a.Origin.Size(), a.Compare.Size(), a.fetched()))
	if !apart(a.Op != nil, a.Origin.Size()) {
		wire = appendPacked(wire, a.Origin)
	}
	return appendPacked(wire, a.Compare)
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
