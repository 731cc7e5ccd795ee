package request

import (
	"errors"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Pool has a rank's requests.
type Pool struct {
	handle.Table[Request]
	inst    *instance.Instance
	objects *object.Tables

	sent, empty *Request // see Sent and Empty
	sharedCount int
	awaitedEnds uint64 // of requests that were awaited
	looks       int    // at requests in arrays, for tests

	// Space for one call's results, valid until the lock is released.
	statuses []Status
	indices  []int
}

// New returns an empty Pool. It must not be moved once it is in use.
func New(inst *instance.Instance, objects *object.Tables) Pool {
	kind := handle.Kind{Number: handle.Request, Noun: "request", Null: std.REQUEST_NULL, Class: std.ERR_REQUEST}
	return Pool{Table: handle.Table[Request]{Kind: kind}, inst: inst, objects: objects}
}

// Init joins a header to its operation, once for the life of the object.
func (p *Pool) Init(r *Request, o Operation, traits Traits) *Request {
	r.pool, r.operation = p, o
	r.transfer, r.receives, r.notifies = traits.Transfer, traits.Receives, traits.Notifies || traits.Transfer != nil
	return r
}

// Perform runs an operation to its end.
func (p *Pool) Perform(r *Request) (Status, error) { return r.operation.Perform() }

// Begin starts an operation and gives it a handle.
func (p *Pool) Begin(r *Request) (*Request, error) {
	p.inst.StartProgressThread()
	if err := r.Launch(check.Immediate); err != nil {
		return nil, err
	}
	r.id = p.Add(r)
	return r, nil
}

// Begun gives a handle to an operation that the caller has started.
func (p *Pool) Begun(r *Request) *Request {
	r.id, r.active = p.Add(r), true
	return r
}

// Keep makes an operation persistent.
func (p *Pool) Keep(r *Request) (*Request, error) {
	p.inst.StartProgressThread()
	if err := r.operation.Persist(); err != nil {
		return nil, errs.First(err, r.Recycle())
	}
	if r.id, r.persistent = p.Add(r), true; p.inst.Thorough {
		r.Site() // it is known by where it was made, not by where it is started
	}
	return r, nil
}

// Start implements MPI_Start.
func (p *Pool) Start(r *Request) error { return r.restart("request") }

// Startall implements MPI_Startall.
func (p *Pool) Startall(requests []*Request) error {
	for _, r := range requests {
		if err := r.restart("array_of_requests"); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) restart(name string) error {
	switch {
	case !r.persistent:
		return object.RaiseOn(r.comm, errs.Arg(std.ERR_REQUEST, name, "only a persistent request can be started"))
	case r.active:
		return object.RaiseOn(r.comm, errs.Arg(std.ERR_REQUEST, name, "the request is already active: wait for it first"))
	}
	err := r.operation.Start(check.Persistent)
	r.active = err == nil
	return err
}

// Cancel implements MPI_Cancel.
func (p *Pool) Cancel(r *Request) error { return r.operation.Cancel() }

// RequestFree implements MPI_Request_free.
func (p *Pool) RequestFree(r *Request) error { return r.operation.Free() }

type refusal struct{ error }

func (e refusal) Unwrap() error { return e.error }

// Refusal marks the error of a blocking call whose operation has not begun.
func Refusal(err error) error { return refusal{err} }

// Refused reports whether a blocking call has failed without results. One that fails later, by truncation say, has them.
func Refused(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}
