package core

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A partitioned send tells its receive once how it cuts its data into pieces, and which tags those have.
// That message is what matches the two. In every round each piece is then an ordinary message, which
// leaves when its partitions are ready and lands in the receiver's buffer.

// maxPieces bounds the receives that a piece may have to be matched against.
const maxPieces = 256

// A cut says how a send's data is divided.
type cut struct {
	stream, pieces    int32
	pieceBytes, bytes int64
}

func (c *cut) tag(piece int) int32 { return c.stream*maxPieces + int32(piece) }

// streams numbers a communicator's partitioned sends. A number comes round as late as it can, since
// a freed request's pieces may still wait at their receiver.
type streams struct {
	next int32
	live map[int32]bool
}

func (s *streams) open() int32 {
	if s.live == nil {
		s.live = map[int32]bool{}
	}
	for {
		number := s.next
		if s.next = (number + 1) & (math.MaxInt32 / maxPieces); !s.live[number] {
			s.live[number] = true
			return number
		}
	}
}

// partitioned is what a send and a receive have in common.
type partitioned struct {
	process    *Process
	comm       *Comm
	peer       p2p.Address
	buffer     datatype.Buffer
	partitions int

	cut      cut
	greeting p2p.Request // carries cut
	pieces   []p2p.Request
	left     int    // of those, in this round
	staging  []byte // for pieces that end within an element that has gaps
}

func (t *partitioned) nobody() bool { return t.peer.Rank == std.PROC_NULL }

func (t *partitioned) cancel() error {
	return commError{errs.Arg(std.ERR_REQUEST, "request", "a partitioned operation cannot be cancelled"), t.comm}
}

func (t *partitioned) checkPartition(partition int, name string) error {
	if uint(partition) >= uint(t.partitions) {
		return commError{errs.Arg(std.ERR_ARG, name, "partition %d is not among the request's %d", partition, t.partitions), t.comm}
	}
	return nil
}

// A greeter keeps the context until the cut has gone or come. That may be after the request has been
// freed, or the next request would match in its place.
type greeter struct {
	*partitioned
	then func()
}

func (t *partitioned) greet(transfer func(*p2p.Request), then func()) {
	t.greeting.Address = t.peer
	t.greeting.Channel = p2p.Partitioning
	t.greeting.Buffer = datatype.Bytes(mem.Bytes(uintptr(unsafe.Pointer(&t.cut)), int(unsafe.Sizeof(t.cut))))
	if transfer(&t.greeting); t.greeting.Done() {
		then()
		return
	}
	t.comm.Retain()
	t.greeting.Watcher = greeter{t, then}
}

// RequestDone implements p2p.Watcher.
func (g greeter) RequestDone(*p2p.Request) { g.process.engine.Defer(g) }

// Run implements p2p.Task.
func (g greeter) Run() {
	g.then()
	g.process.engine.Release(g.comm.Context)
}

// makePieces prepares the messages.
func (t *partitioned) makePieces(watcher p2p.Watcher) error {
	size := min(t.buffer.Size(), t.cut.bytes)
	memory, contiguous := t.buffer.Contiguous()
	if !contiguous && (t.cut.pieceBytes%t.buffer.Type.Size() != 0 || size%t.buffer.Type.Size() != 0) {
		if err := mem.CheckAvailable(size); err != nil {
			return outOfMemory(err)
		}
		t.staging = make([]byte, size)
		memory, contiguous = t.staging, true
	}
	t.pieces = make([]p2p.Request, t.cut.pieces)
	var to int64
	for i := range t.pieces {
		piece, from := &t.pieces[i], to
		piece.Address, piece.Watcher = t.peer, watcher
		piece.Channel, piece.Tag = p2p.Partitions, t.cut.tag(i)
		to += min(t.cut.pieceBytes, size-from)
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
	Data
	Number int
	// MayBeInt is set where headers disagree on the width of Count, so that its upper half may be garbage.
	MayBeInt bool
}

func (p *Process) newPartitioned(data Partitions, peer p2p.Address, c *Comm) (partitioned, error) {
	b, err := p.partitionedBuffer(data, int(peer.Rank))
	if low := int64(int32(data.Count)); err != nil && data.MayBeInt && low > 0 && low != data.Count {
		data.Count = low // the program has no such memory, so it has passed an int
		b, err = p.partitionedBuffer(data, int(peer.Rank))
	}
	return partitioned{process: p, comm: c, peer: peer, buffer: b, partitions: data.Number}, err
}

func (p *Process) partitionedBuffer(data Partitions, peer int) (datatype.Buffer, error) {
	switch {
	case data.Number < 1:
		return datatype.Buffer{}, errs.Arg(std.ERR_ARG, "partitions", "there must be at least one")
	case data.Count < 0:
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, "count", "it is negative")
	case data.Count > math.MaxInt64/int64(data.Number):
		return datatype.Buffer{}, errs.Arg(std.ERR_COUNT, "count", "%d partitions of that many elements do not fit in memory", data.Number)
	}
	data.Count *= int64(data.Number)
	return p.outgoing(&data.Data, peer) // a receive too has no room to spare
}

type partitionedSend struct {
	partitioned
	perPiece int
	ready    []bool // by partition
	lacking  []int  // by piece, the partitions that are not ready
}

// PsendInit implements MPI_Psend_init.
func (p *Process) PsendInit(data Partitions, dest, tag int, c *Comm, _ *Info) (*Request, error) {
	to, err := c.destination(dest, tag, "tag")
	if err != nil {
		return nil, err
	}
	s := &partitionedSend{}
	if s.partitioned, err = p.newPartitioned(data, to, c); err != nil {
		return nil, err
	}
	partitions := data.Number
	if err := mem.CheckAvailable(int64(partitions)); err != nil {
		return nil, outOfMemory(err)
	}
	s.perPiece = (partitions + maxPieces - 1) / maxPieces
	s.cut = cut{pieces: int32((partitions + s.perPiece - 1) / s.perPiece), bytes: s.buffer.Size()}
	s.cut.pieceBytes = s.cut.bytes / int64(partitions) * int64(s.perPiece)
	s.ready, s.lacking = make([]bool, partitions), make([]int, s.cut.pieces)
	s.cut.stream = c.streams.open()
	if err := s.makePieces(s); err != nil {
		return nil, firstError(err, s.release())
	}
	if !s.nobody() {
		s.greet(p.engine.Send, func() {})
	}
	return p.Keep(p.newActivity(s, c))
}

func (s *partitionedSend) start() {
	clear(s.ready)
	for piece := range s.lacking {
		s.lacking[piece] = min(s.perPiece, s.partitions-piece*s.perPiece)
	}
	s.left = len(s.pieces)
}

// RequestDone implements p2p.Watcher.
func (s *partitionedSend) RequestDone(*p2p.Request) { s.left-- }

func (s *partitionedSend) done() bool { return s.left == 0 }

func (s *partitionedSend) needs(n *p2p.Needs) {
	if unready := slices.Index(s.ready, false); unready >= 0 {
		n.Hint("has not called MPI_Pready for partition %d", unready)
	}
	if s.nobody() {
		n.Unknown()
	} else {
		n.Progress(s.comm.Context, s.peer.Rank, "%s to receive partitions on %s")
	}
}

func (s *partitionedSend) outcome() (Status, error) {
	return Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG}, nil
}

func (s *partitionedSend) release() error {
	delete(s.comm.streams.live, s.cut.stream)
	return nil
}

// markReady marks the n partitions that nth gives, or after an error none of them.
func (s *partitionedSend) markReady(n int, nth func(int) int, name string) error {
	for i := range n {
		err := s.checkPartition(nth(i), name)
		if err == nil && s.ready[nth(i)] {
			err = commError{errs.Arg(std.ERR_ARG, name, "partition %d is already ready", nth(i)), s.comm}
		}
		if err != nil {
			for marked := range i {
				s.ready[nth(marked)] = false
			}
			return err
		}
		s.ready[nth(i)] = true
	}
	for i := range n {
		s.countReady(nth(i) / s.perPiece)
	}
	return nil
}

// countReady sends a piece once all of its partitions are ready.
func (s *partitionedSend) countReady(piece int) {
	switch s.lacking[piece]--; {
	case s.lacking[piece] > 0:
	case s.nobody():
		s.left--
		s.process.engine.Notify()
	default:
		s.restage(&s.pieces[piece], func(c *datatype.Cursor, packed []byte) { c.Pack(packed) })
		s.process.engine.Send(&s.pieces[piece])
	}
}

func (r *Request) activeSend() (*partitionedSend, error) {
	s, ok := r.activity.(*partitionedSend)
	switch {
	case !ok:
		return nil, commError{errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Psend_init"), r.comm}
	case !r.active:
		return nil, commError{errs.Arg(std.ERR_REQUEST, "request", "it is not active: call MPI_Start first"), r.comm}
	}
	return s, nil
}

// Pready implements MPI_Pready.
func (p *Process) Pready(partition int, r *Request) error {
	s, err := r.activeSend()
	if err != nil {
		return err
	}
	return s.markReady(1, func(int) int { return partition }, "partition")
}

// PreadyRange implements MPI_Pready_range.
func (p *Process) PreadyRange(low, high int, r *Request) error {
	s, err := r.activeSend()
	if err == nil {
		err = firstError(s.checkPartition(low, "partition_low"), s.checkPartition(high, "partition_high"))
	}
	switch {
	case err != nil:
		return err
	case low > high:
		return commError{errs.Arg(std.ERR_ARG, "partition_low", "it is above partition_high, %d", high), s.comm}
	}
	return s.markReady(high-low+1, func(i int) int { return low + i }, "")
}

// PreadyList implements MPI_Pready_list.
func (p *Process) PreadyList(partitions []int, r *Request) error {
	s, err := r.activeSend()
	if err != nil {
		return err
	}
	return s.markReady(len(partitions), func(i int) int { return partitions[i] }, "array_of_partitions")
}

type partitionedReceive struct {
	partitioned
	matched bool
	waiting bool  // it was started before that
	failure error // with which every round ends
}

// PrecvInit implements MPI_Precv_init.
func (p *Process) PrecvInit(data Partitions, source, tag int, c *Comm, _ *Info) (*Request, error) {
	from, err := c.origin(source, tag, "tag")
	switch {
	case err != nil:
		return nil, err
	case source == std.ANY_SOURCE:
		return nil, errs.Arg(std.ERR_RANK, "source", "a partitioned receive cannot use MPI_ANY_SOURCE")
	case tag == std.ANY_TAG:
		return nil, errs.Arg(std.ERR_TAG, "tag", "a partitioned receive cannot use MPI_ANY_TAG")
	}
	r := &partitionedReceive{}
	if r.partitioned, err = p.newPartitioned(data, from, c); err != nil {
		return nil, err
	}
	if r.matched = r.nobody(); !r.matched {
		r.greet(p.engine.Receive, r.match)
	}
	return p.Keep(p.newActivity(r, c))
}

func (r *partitionedReceive) match() {
	if r.failure = r.makePieces(r); r.failure != nil { // the pieces must still be taken, for the sender's sake
		r.buffer.Count = 0
		_ = r.makePieces(r) // which needs no memory now
	}
	if r.matched = true; r.waiting {
		r.start()
		r.process.engine.Notify()
	}
}

func (r *partitionedReceive) start() {
	r.waiting, r.left = !r.matched, len(r.pieces)
	for i := range r.pieces {
		r.process.engine.Receive(&r.pieces[i])
	}
}

// RequestDone implements p2p.Watcher.
func (r *partitionedReceive) RequestDone(piece *p2p.Request) {
	r.restage(piece, func(c *datatype.Cursor, packed []byte) { c.Unpack(packed) })
	r.left--
}

func (r *partitionedReceive) done() bool { return r.matched && r.left == 0 }

// finishSoon waits briefly for the pieces.
func (r *partitionedReceive) finishSoon() {
	for i := 0; i < len(r.pieces) && r.process.engine.Finish(&r.pieces[i]); {
		i++
	}
}

func (r *partitionedReceive) needs(n *p2p.Needs) {
	n.Progress(r.comm.Context, r.peer.Rank, "partitions from %s on %s")
}

func (r *partitionedReceive) arrived(partition int) bool {
	size := r.buffer.Size() / int64(r.partitions)
	if !r.matched || size == 0 || r.cut.pieceBytes == 0 {
		return r.done()
	}
	piece := func(at int64) int64 { return min(at/r.cut.pieceBytes, int64(len(r.pieces)-1)) }
	from := int64(partition) * size
	for i := piece(from); i <= piece(from+size-1); i++ {
		if !r.pieces[i].Done() {
			return false
		}
	}
	return true
}

// checkSizes refuses a send of another size than the receive's, which the standard forbids either way.
func (r *partitionedReceive) checkSizes() error {
	const sizes = "the partitioned send from rank %d with tag %d has %d bytes, and the receive has room for %d"
	switch room := r.buffer.Size(); {
	case r.failure != nil:
		return r.failure
	case r.cut.bytes > room:
		return errs.New(std.ERR_TRUNCATE, sizes, r.peer.Rank, r.peer.Tag, r.cut.bytes, room)
	case r.cut.bytes < room && !r.process.tolerant:
		return tolerable(errs.New(std.ERR_COUNT, sizes+", which must be the same", r.peer.Rank, r.peer.Tag, r.cut.bytes, room))
	case r.cut.bytes < room:
		r.process.excuse(r.comm, "a partitioned receive%s is larger than its send", fmt.Sprintf("%d bytes for %d", room, r.cut.bytes))
	}
	return nil
}

func (r *partitionedReceive) outcome() (Status, error) {
	if r.nobody() {
		return statusOf(&fromNobody), nil
	}
	status := Status{Source: r.peer.Rank, Tag: r.peer.Tag, Bytes: min(r.cut.bytes, r.buffer.Size())}
	if err := r.checkSizes(); err != nil {
		return status, commError{err, r.comm}
	}
	status.HasError = true // programs that were written for MPICH look for MPI_SUCCESS there
	return status, nil
}

func (r *partitionedReceive) release() error { return nil }

// Parrived implements MPI_Parrived.
func (p *Process) Parrived(request *Request, partition int) (bool, error) {
	if !request.pending() {
		return true, nil
	}
	r, ok := request.activity.(*partitionedReceive)
	if !ok {
		return false, commError{errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Precv_init"), request.comm}
	}
	if err := r.checkPartition(partition, "partition"); err != nil {
		return false, err
	}
	arrived := p.engine.Test(func() bool { return r.arrived(partition) })
	if end := r.buffer.Size() / int64(r.partitions) * int64(partition+1); arrived && !r.nobody() && (r.failure != nil || end > r.cut.bytes) {
		if err := r.checkSizes(); err != nil { // its data never comes
			return false, commError{err, r.comm}
		}
	}
	return arrived, nil
}
