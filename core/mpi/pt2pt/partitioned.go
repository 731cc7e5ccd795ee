package pt2pt

import (
	"math"
	"unsafe"

	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A partitioned send tells its receive once how it cuts its data into pieces, and which tags those have.
// That message is what matches the two. In every round each piece is then an ordinary message, which
// leaves when its partitions are ready and arrives in the receiver's buffer.

// maxPieces bounds the receives that a piece may have to be matched against.
const maxPieces = 256

// A layout says how a send's data is divided.
type layout struct {
	stream, pieces    int32
	pieceBytes, bytes int64
}

func (c *layout) tag(piece int) int32 { return c.stream*maxPieces + int32(piece) }

// openStream numbers a partitioned send. A number comes round as late as it can, since
// a freed request's pieces may still wait at their receiver.
func openStream(s *object.Streams) int32 {
	if s.InUse == nil {
		s.InUse = map[int32]bool{}
	}
	for {
		number := s.Next
		if s.Next = (number + 1) & (math.MaxInt32 / maxPieces); !s.InUse[number] {
			s.InUse[number] = true
			return number
		}
	}
}

// partitioned is what a send and a receive have in common.
type partitioned struct {
	request.Base
	part       *Part
	comm       *object.Comm
	peer       p2p.Address
	buffer     datatype.Buffer
	partitions int

	layout       layout
	announcement p2p.Request // carries the layout
	pieces       []p2p.Request
	left         int    // of those, in this round
	staging      []byte // for pieces that end within an element that has gaps
}

func (t *partitioned) nobody() bool { return t.peer.Rank == std.PROC_NULL }

func (t *partitioned) Cancel() error {
	return object.RaiseOn(t.comm, errs.Arg(std.ERR_REQUEST, "request", "a partitioned operation cannot be cancelled"))
}

func (t *partitioned) Free() error {
	if t.Active() {
		return object.RaiseOn(t.comm, errs.Arg(std.ERR_REQUEST, "request", "an active partitioned request cannot be freed: wait for it first"))
	}
	return t.Recycle()
}

func (t *partitioned) checkPartition(partition int, name string) error {
	if uint(partition) >= uint(t.partitions) {
		return object.RaiseOn(t.comm, errs.Arg(std.ERR_ARG, name, "partition %d is not among the request's %d", partition, t.partitions))
	}
	return nil
}

// A handshake keeps the context until the layout has gone or come. That may be after the request has been
// freed, or the next request would match in its place.
type handshake struct {
	*partitioned
	then func()
}

func (t *partitioned) beginHandshake(transfer func(*p2p.Request), then func()) {
	t.announcement.Address = t.peer
	t.announcement.Channel = p2p.Partitioning
	t.announcement.Buffer = datatype.Bytes(mem.Bytes(uintptr(unsafe.Pointer(&t.layout)), int(unsafe.Sizeof(t.layout))))
	if transfer(&t.announcement); t.announcement.Done() {
		then()
		return
	}
	t.comm.Retain()
	t.announcement.Watcher = handshake{t, then}
}

// RequestDone implements p2p.Watcher.
func (g handshake) RequestDone(*p2p.Request) { g.part.inst.Engine.Defer(g) }

// Run implements p2p.Task.
func (g handshake) Run() {
	g.then()
	g.part.inst.Engine.Release(g.comm.Context)
}

// makePieces prepares the messages.
func (t *partitioned) makePieces(watcher p2p.Watcher) error {
	size := min(t.buffer.Size(), t.layout.bytes)
	memory, contiguous := t.buffer.Contiguous()
	if !contiguous && (t.layout.pieceBytes%t.buffer.Type.Size() != 0 || size%t.buffer.Type.Size() != 0) {
		if err := mem.CheckAvailable(size); err != nil {
			return errs.OutOfMemory(err)
		}
		t.staging = make([]byte, size)
		memory, contiguous = t.staging, true
	}
	t.pieces = make([]p2p.Request, t.layout.pieces)
	var to int64
	for i := range t.pieces {
		piece, from := &t.pieces[i], to
		piece.Address, piece.Watcher = t.peer, watcher
		piece.Channel, piece.Tag = p2p.Partitions, t.layout.tag(i)
		to += min(t.layout.pieceBytes, size-from)
		if contiguous {
			piece.Buffer = datatype.Bytes(memory[from:to])
		} else {
			piece.Buffer = t.buffer.Slice(from/t.buffer.Type.Size(), (to-from)/t.buffer.Type.Size())
		}
	}
	return nil
}

// restage moves a piece between the staging and the program's buffer, if it needs that.
func (t *partitioned) restage(piece *p2p.Request, move func(*datatype.Cursor, []byte)) {
	if t.staging == nil {
		return
	}
	if packed, _ := piece.Buffer.Contiguous(); len(packed) > 0 {
		var cursor datatype.Cursor
		cursor.Reset(t.buffer)
		cursor.SetPosition(int64(piece.Buffer.Addr - mem.Addr(t.staging)))
		move(&cursor, packed)
	}
}

// Partitions is a buffer as the program passed it. Its Count is that of one partition.
type Partitions struct {
	args.Data
	Number int
	// MayBeInt is set where headers disagree on the width of Count, so that its upper half may be garbage.
	MayBeInt bool
}

func (p *Part) newPartitioned(data Partitions, peer p2p.Address, c *object.Comm) (partitioned, error) {
	b, err := p.partitionedBuffer(data, int(peer.Rank))
	if low := int64(int32(data.Count)); err != nil && data.MayBeInt && low > 0 && low != data.Count {
		data.Count = low // the program has no such memory, so it has passed an int
		b, err = p.partitionedBuffer(data, int(peer.Rank))
	}
	return partitioned{part: p, comm: c, peer: peer, buffer: b, partitions: data.Number}, err
}

func (p *Part) partitionedBuffer(data Partitions, peer int) (datatype.Buffer, error) {
	switch {
	case data.Number < 1:
		return datatype.Buffer{}, errs.Arg(std.ERR_ARG, "partitions", "there must be at least one")
	case data.Count < 0:
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, "count", "it is negative")
	case data.Count > math.MaxInt64/int64(data.Number):
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, "count", "%d partitions of that many elements do not fit in memory", data.Number)
	}
	data.Count *= int64(data.Number)
	return p.outgoing(&data.Data, peer) // a receive too must have all of its memory
}
