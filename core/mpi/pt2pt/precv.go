package pt2pt

import (
	"fmt"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

type partitionedReceive struct {
	partitioned
	matched bool
	waiting bool  // it was started before that
	failure error // with which every round ends
}

// PrecvInit implements MPI_Precv_init.
func (p *Part) PrecvInit(data Partitions, source, tag int, c *object.Comm, _ *object.Info) (*request.Request, error) {
	from, err := origin(c, source, tag, "tag")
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
		r.beginHandshake(p.inst.Engine.Receive, r.match)
	}
	return p.requests.Keep(p.requests.Init(&r.Request, r, request.Traits{}).Open(c))
}

func (r *partitionedReceive) match() {
	if r.failure = r.makePieces(r); r.failure != nil { // the pieces must still be taken, for the sender's sake
		r.buffer.Count = 0
		_ = r.makePieces(r) // which needs no memory now
	}
	if r.matched = true; r.waiting {
		r.post()
		r.part.inst.Engine.Notify()
	}
}

func (r *partitionedReceive) Start(check.Form) error {
	r.post()
	return nil
}

func (r *partitionedReceive) post() {
	r.waiting, r.left = !r.matched, len(r.pieces)
	for i := range r.pieces {
		r.part.inst.Engine.Receive(&r.pieces[i])
	}
}

// RequestDone implements p2p.Watcher.
func (r *partitionedReceive) RequestDone(piece *p2p.Request) {
	r.restage(piece, func(c *datatype.Cursor, packed []byte) { c.Unpack(packed) })
	r.left--
}

func (r *partitionedReceive) Done() bool { return r.matched && r.left == 0 }

func (r *partitionedReceive) Spin() bool {
	for i := 0; i < len(r.pieces) && r.part.inst.Engine.Finish(&r.pieces[i]); {
		i++
	}
	return r.Done()
}

func (r *partitionedReceive) Needs(n *p2p.Needs) {
	n.Progress(r.comm.Context, r.peer.Rank, "partitions from %s on %s")
}

func (r *partitionedReceive) arrived(partition int) bool {
	size := r.buffer.Size() / int64(r.partitions)
	if !r.matched || size == 0 || r.layout.pieceBytes == 0 {
		return r.Done()
	}
	piece := func(at int64) int64 { return min(at/r.layout.pieceBytes, int64(len(r.pieces)-1)) }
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
	case r.layout.bytes > room:
		return errs.New(std.ERR_TRUNCATE, sizes, r.peer.Rank, r.peer.Tag, r.layout.bytes, room)
	case r.layout.bytes < room && !r.part.inst.Tolerant:
		return lenience.Tolerable(errs.New(std.ERR_COUNT, sizes+", which must be the same", r.peer.Rank, r.peer.Tag, r.layout.bytes, room))
	case r.layout.bytes < room:
		r.part.lenience.Warn(r.comm, "a partitioned receive%s is larger than its send", fmt.Sprintf("%d bytes for %d", room, r.layout.bytes))
	}
	return nil
}

func (r *partitionedReceive) Outcome() (request.Status, error) {
	if r.nobody() {
		return request.StatusOf(&fromNobody), nil
	}
	status := request.Status{Source: r.peer.Rank, Tag: r.peer.Tag, Bytes: min(r.layout.bytes, r.buffer.Size())}
	if err := r.checkSizes(); err != nil {
		return status, err
	}
	status.HasError = true // programs that were written for MPICH look for MPI_SUCCESS there
	return status, nil
}

func (r *partitionedReceive) Release() error { return nil }

// Parrived implements MPI_Parrived.
func (p *Part) Parrived(given *request.Request, partition int) (bool, error) {
	if !given.Active() {
		return true, nil
	}
	r, ok := given.Operation().(*partitionedReceive)
	if !ok {
		return false, object.RaiseOn(given.Comm(), errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Precv_init"))
	}
	if err := r.checkPartition(partition, "partition"); err != nil {
		return false, err
	}
	arrived := p.inst.Engine.Test(func() bool { return r.arrived(partition) })
	if end := r.buffer.Size() / int64(r.partitions) * int64(partition+1); arrived && !r.nobody() && (r.failure != nil || end > r.layout.bytes) {
		if err := r.checkSizes(); err != nil { // its data never comes
			return false, object.RaiseOn(r.comm, err)
		}
	}
	return arrived, nil
}
