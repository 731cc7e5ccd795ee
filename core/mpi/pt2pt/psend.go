package pt2pt

import (
	"slices"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

type partitionedSend struct {
	partitioned
	perPiece int
	ready    []bool // by partition
	lacking  []int  // by piece, the partitions that are not ready
}

// PsendInit implements MPI_Psend_init.
func (p *Part) PsendInit(data Partitions, dest, tag int, c *object.Comm, _ *object.Info) (*request.Request, error) {
	to, err := destination(c, dest, tag, "tag")
	if err != nil {
		return nil, err
	}
	s := &partitionedSend{}
	if s.partitioned, err = p.newPartitioned(data, to, c); err != nil {
		return nil, err
	}
	partitions := data.Number
	if err := mem.CheckAvailable(int64(partitions)); err != nil {
		return nil, errs.OutOfMemory(err)
	}
	s.perPiece = (partitions + maxPieces - 1) / maxPieces
	s.layout = layout{pieces: int32((partitions + s.perPiece - 1) / s.perPiece), bytes: s.buffer.Size()}
	s.layout.pieceBytes = s.layout.bytes / int64(partitions) * int64(s.perPiece)
	s.ready, s.lacking = make([]bool, partitions), make([]int, s.layout.pieces)
	s.layout.stream = openStream(&c.Streams)
	if err := s.makePieces(s); err != nil {
		return nil, errs.First(err, s.Release())
	}
	if !s.nobody() {
		s.beginHandshake(p.inst.Engine.Send, func() {})
	}
	return p.requests.Keep(p.requests.Init(&s.Request, s, request.Traits{}).Open(c))
}

func (s *partitionedSend) Start(check.Form) error {
	clear(s.ready)
	for piece := range s.lacking {
		s.lacking[piece] = min(s.perPiece, s.partitions-piece*s.perPiece)
	}
	s.left = len(s.pieces)
	return nil
}

// RequestDone implements p2p.Watcher.
func (s *partitionedSend) RequestDone(*p2p.Request) { s.left-- }

func (s *partitionedSend) Done() bool { return s.left == 0 }

func (s *partitionedSend) Needs(n *p2p.Needs) {
	if unready := slices.Index(s.ready, false); unready >= 0 {
		n.Hint("has not called MPI_Pready for partition %d", unready)
	}
	if s.nobody() {
		n.Unknown()
	} else {
		n.Progress(s.comm.Context, s.peer.Rank, "%s to receive partitions on %s")
	}
}

func (s *partitionedSend) Outcome() (request.Status, error) {
	return request.NoStatus(), nil
}

func (s *partitionedSend) Release() error {
	delete(s.comm.Streams.InUse, s.layout.stream)
	return nil
}

// markReady marks the n partitions that nth gives, or after an error none of them.
func (s *partitionedSend) markReady(n int, nth func(int) int, name string) error {
	for i := range n {
		err := s.checkPartition(nth(i), name)
		if err == nil && s.ready[nth(i)] {
			err = object.RaiseOn(s.comm, errs.Arg(std.ERR_ARG, name, "partition %d is already ready", nth(i)))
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
		s.part.inst.Engine.Notify()
	default:
		s.restage(&s.pieces[piece], func(c *datatype.Cursor, packed []byte) { c.Pack(packed) })
		s.part.inst.Engine.Send(&s.pieces[piece])
	}
}

func activeSend(r *request.Request) (*partitionedSend, error) {
	s, ok := r.Operation().(*partitionedSend)
	switch {
	case !ok:
		return nil, object.RaiseOn(r.Comm(), errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Psend_init"))
	case !r.Active():
		return nil, object.RaiseOn(r.Comm(), errs.Arg(std.ERR_REQUEST, "request", "it is not active: call MPI_Start first"))
	}
	return s, nil
}

// Pready implements MPI_Pready.
func (p *Part) Pready(partition int, r *request.Request) error {
	s, err := activeSend(r)
	if err != nil {
		return err
	}
	return s.markReady(1, func(int) int { return partition }, "partition")
}

// PreadyRange implements MPI_Pready_range.
func (p *Part) PreadyRange(low, high int, r *request.Request) error {
	s, err := activeSend(r)
	if err == nil {
		err = errs.First(s.checkPartition(low, "partition_low"), s.checkPartition(high, "partition_high"))
	}
	switch {
	case err != nil:
		return err
	case low > high:
		return object.RaiseOn(s.comm, errs.Arg(std.ERR_ARG, "partition_low", "it is above partition_high, %d", high))
	}
	return s.markReady(high-low+1, func(i int) int { return low + i }, "")
}

// PreadyList implements MPI_Pready_list.
func (p *Part) PreadyList(partitions []int, r *request.Request) error {
	s, err := activeSend(r)
	if err != nil {
		return err
	}
	return s.markReady(len(partitions), func(i int) int { return partitions[i] }, "array_of_partitions")
}
