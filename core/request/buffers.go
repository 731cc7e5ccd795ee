package request

import (
	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/object"
)

// Under DUNLIN_CHECK, core/check watches the buffers of an operation from its start until the program sees it end.

// Site returns the number of the place in the program that has made the request.
func (r *Request) Site() uint16 {
	if r.buffers == nil {
		r.buffers = &check.BufferUse{Site: r.pool.inst.Checks.Here()}
	}
	return r.buffers.Site
}

// WatchBuffers is for an operation's Start. It fails if another operation is using the same memory. With
// inPlace, the operation may write what it reads.
func (r *Request) WatchBuffers(reads, writes []datatype.Buffer, inPlace bool) error {
	r.Site()
	if err := r.pool.inst.Checks.BeginUse(r.buffers, r.comm.ID, reads, writes, inPlace); err != nil {
		return object.RaiseOn(r.comm, err)
	}
	r.watched = true
	return nil
}

// Watched reports whether that has succeeded, and the program has not yet seen the outcome.
func (r *Request) Watched() bool { return r.watched }

// CheckBuffers fails if the program has changed data while it was being sent. It follows Outcome, unless that has called it.
func (r *Request) CheckBuffers() error {
	r.watched = false
	return r.pool.inst.Checks.EndUse(r.buffers)
}

func (r *Request) forgetBuffers() {
	r.pool.inst.Checks.DropUse(r.buffers)
	r.watched, r.buffers = false, nil
}
