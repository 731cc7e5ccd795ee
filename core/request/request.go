// Package request has MPI's requests, and the calls that start and complete them.
//
// A Request is a small header, which does not know what kind of Operation it stands for. A call such as Send
// returns one that has not started, and Perform, Begin or Keep makes it the blocking, nonblocking or persistent call.
package request

import (
	"errors"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A Request is the header of an Operation.
type Request struct {
	id handle.ID

	persistent bool
	active     bool // started, and the program has not yet seen it complete
	awaited    bool // a call that waits for any of several has seen it unfinished
	abandoned  bool // the program has no handle; it goes away when it is done
	shared     bool // it stands for many operations that ended at once, and is never freed
	watched    bool // DUNLIN_CHECK is watching its buffers
	receives   bool // see Traits
	notifies   bool
	transfer   *p2p.Request

	operation Operation
	pool      *Pool
	comm      *object.Comm
	buffers   *check.BufferUse // nil unless DUNLIN_CHECK knows of the request
}

// Handle returns the request's handle.
func (r *Request) Handle() handle.ID {
	if r == nil {
		return std.REQUEST_NULL
	}
	return r.id
}

// HasHandle is false for a request that has ended, and for that of a blocking call.
func (r *Request) HasHandle() bool { return r.id != 0 }

// Operation returns what the request stands for.
func (r *Request) Operation() Operation { return r.operation }

// Comm returns the communicator that gets the request's errors.
func (r *Request) Comm() *object.Comm { return r.comm }

// Active reports whether the request has started, and the program has not seen it complete. r may be nil.
func (r *Request) Active() bool { return r != nil && r.active }

// IsNew reports whether the object has yet to go to Pool.Init.
func (r *Request) IsNew() bool { return r.pool == nil }

// Open begins one use of the request, and returns it. It keeps c until the request ends.
func (r *Request) Open(c *object.Comm) *Request {
	r.comm = c
	return r.Reopen()
}

// Reopen is Open with the communicator of the last use.
func (r *Request) Reopen() *Request {
	r.comm.Retain()
	return r
}

// Launch starts an operation that is not persistent. After an error the request has ended.
func (r *Request) Launch(form check.Form) error {
	if err := r.operation.Start(form); err != nil {
		return errs.First(err, r.Recycle())
	}
	r.active = true
	return nil
}

func (r *Request) done() bool {
	if t := r.transfer; t != nil {
		return t.Done()
	}
	return r.operation.Done()
}

// spin waits briefly for a request that has started, and reports whether it is done.
func (r *Request) spin() bool {
	if t := r.transfer; t != nil {
		return r.pool.inst.Engine.Finish(t)
	}
	return r.operation.Spin()
}

func (r *Request) needs(n *p2p.Needs) {
	if !r.settled() {
		r.operation.Needs(n)
	}
}

// outcome returns the status and error of a request that is done.
func (r *Request) outcome() (Status, error) {
	status, err := r.operation.Outcome()
	if r.watched {
		err = errs.First(err, r.CheckBuffers())
	}
	if err != nil {
		if _, raised := errors.AsType[object.CommError](err); !raised {
			err = object.RaiseOn(r.comm, err)
		}
	}
	return status, err
}

// End returns the outcome of a request that is done, and recycles it.
func (r *Request) End() (Status, error) {
	status, err := r.outcome()
	if failure := r.Recycle(); failure != nil {
		err = failure
	}
	return status, err
}

// Recycle ends the request and its handle. Only a generalized request's can fail.
func (r *Request) Recycle() error {
	if r.buffers != nil {
		r.forgetBuffers()
	}
	if r.id != 0 {
		r.pool.Remove(r.id)
	}
	r.pool.inst.Engine.Release(r.comm.Context)
	r.id, r.persistent, r.active, r.awaited, r.abandoned = 0, false, false, false, false
	return r.operation.Release()
}

// Abandon lets a request finish without the program.
func (r *Request) Abandon() error {
	if r.done() {
		return r.Recycle()
	}
	if r.buffers != nil {
		r.forgetBuffers()
	}
	if r.id != 0 {
		r.pool.Remove(r.id)
	}
	r.id, r.abandoned = 0, true
	r.listen()
	r.countOrphan(1)
	return nil
}

// listen asks for RequestDone, which a transfer otherwise saves.
func (r *Request) listen() {
	if r.transfer != nil {
		r.transfer.Watcher = r
	}
}

// countOrphan keeps MPI_Session_finalize from returning while the program's memory is still being sent.
func (r *Request) countOrphan(change int) {
	if s := r.comm.Session; s != nil && !r.receives {
		s.OrphanSends += change
	}
}

// RequestDone implements p2p.Watcher.
func (r *Request) RequestDone(*p2p.Request) { r.ScheduleDone() }

// ScheduleDone is told when a part of the operation ends, in the middle of progress.
func (r *Request) ScheduleDone() {
	if r.awaited && r.done() {
		r.awaited = false
		r.pool.awaitedEnds++
	}
	if r.abandoned && r.done() {
		r.abandoned = false
		r.countOrphan(-1)
		r.pool.inst.Engine.Defer(r)
	}
}

// Run implements p2p.Task for an abandoned request that is done. There is nobody to tell of an error.
func (r *Request) Run() { _ = r.Recycle() }
