package core

import (
	"errors"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// In this file, a request that is nil or not active counts as absent.

func (r *Request) pending() bool { return r != nil && r.active }

func (r *Request) finished() bool { return r.pending() && r.done() }

func (r *Request) settled() bool { return !r.pending() || r.done() }

// retire ends a settled request, and returns what its handle becomes.
func (p *Process) retire(r *Request) (*Request, Status, error) {
	if !r.pending() {
		return r, emptyStatus, nil
	}
	status, err := r.outcome()
	switch {
	case r.persistent:
		r.active = false
		return r, status, err
	case r.operation == delegated:
		err = firstError(p.endActivity(r), err)
	default:
		p.recycle(r)
	}
	return nil, status, err
}

// Wait implements MPI_Wait.
func (p *Process) Wait(r *Request) (*Request, Status, error) {
	p.engine.WaitFor(r.settled, r.needs)
	return p.retire(r)
}

// Test implements MPI_Test.
func (p *Process) Test(r *Request) (*Request, bool, Status, error) {
	if !p.engine.Test(r.settled) {
		return r, false, Status{}, nil
	}
	r, status, err := p.retire(r)
	return r, true, status, err
}

// inspect is retire, for a request that is to stay as it is.
func (p *Process) inspect(r *Request) (*Request, Status, error) {
	if !r.pending() {
		return r, emptyStatus, nil
	}
	status, err := r.outcome()
	return r, status, err
}

// RequestGetStatus implements MPI_Request_get_status.
func (p *Process) RequestGetStatus(r *Request) (bool, Status, error) {
	if !p.engine.Test(r.settled) {
		return false, Status{}, nil
	}
	_, status, err := p.inspect(r)
	return true, status, err
}

// RequestGetStatusAll implements MPI_Request_get_status_all.
func (p *Process) RequestGetStatusAll(requests []*Request) (bool, []Status, error) {
	if !p.testAll(requests) {
		return false, nil, nil
	}
	statuses, err := p.endEach(requests, (*Request).settled, true)
	return true, statuses, err
}

// RequestGetStatusAny implements MPI_Request_get_status_any.
func (p *Process) RequestGetStatusAny(requests []*Request) (int, bool, Status, error) {
	if !p.testAny(requests) {
		return std.UNDEFINED, false, Status{}, nil
	}
	index := slices.IndexFunc(requests, (*Request).finished)
	if index < 0 {
		return std.UNDEFINED, true, emptyStatus, nil
	}
	status, err := requests[index].outcome()
	return index, true, status, err
}

// RequestGetStatusSome implements MPI_Request_get_status_some.
func (p *Process) RequestGetStatusSome(requests []*Request) (int, []int, []Status, error) {
	if p.testAny(requests); !slices.ContainsFunc(requests, (*Request).pending) {
		return std.UNDEFINED, nil, nil, nil
	}
	statuses, err := p.endEach(requests, (*Request).finished, true)
	return len(statuses), p.indices, statuses, err
}

// Waitall implements MPI_Waitall. Like the calls below, it sets the requests that it frees to nil.
func (p *Process) Waitall(requests []*Request) ([]Status, error) {
	rest := scan{process: p, requests: requests}
	p.engine.WaitFor(rest.allSettled, rest.needsAll)
	return p.retireEach(requests, (*Request).settled)
}

// Testall implements MPI_Testall.
func (p *Process) Testall(requests []*Request) (bool, []Status, error) {
	if !p.testAll(requests) {
		return false, nil, nil
	}
	statuses, err := p.retireEach(requests, (*Request).settled)
	return true, statuses, err
}

// Waitany implements MPI_Waitany.
func (p *Process) Waitany(requests []*Request) (int, Status, error) {
	p.awaitAny(requests)
	return p.retireFirst(requests)
}

// Testany implements MPI_Testany.
func (p *Process) Testany(requests []*Request) (int, bool, Status, error) {
	if !p.testAny(requests) {
		return std.UNDEFINED, false, Status{}, nil
	}
	index, status, err := p.retireFirst(requests)
	return index, true, status, err
}

// Waitsome implements MPI_Waitsome.
func (p *Process) Waitsome(requests []*Request) (int, []int, []Status, error) {
	p.engine.Progress() // or one request that is already done would hide the others
	p.awaitAny(requests)
	return p.retireFinished(requests)
}

// Testsome implements MPI_Testsome.
func (p *Process) Testsome(requests []*Request) (int, []int, []Status, error) {
	p.testAny(requests)
	return p.retireFinished(requests)
}

func (p *Process) retireFirst(requests []*Request) (index int, status Status, err error) {
	if index = slices.IndexFunc(requests, (*Request).finished); index < 0 {
		return std.UNDEFINED, emptyStatus, nil
	}
	requests[index], status, err = p.retire(requests[index])
	return index, status, err
}

func (p *Process) retireFinished(requests []*Request) (int, []int, []Status, error) {
	if !slices.ContainsFunc(requests, (*Request).pending) {
		return std.UNDEFINED, nil, nil, nil
	}
	statuses, err := p.retireEach(requests, (*Request).finished)
	return len(statuses), p.indices, statuses, err
}

// retireEach retires the chosen requests, and leaves their positions in p.indices.
func (p *Process) retireEach(requests []*Request, chosen func(*Request) bool) ([]Status, error) {
	return p.endEach(requests, chosen, false)
}

func (p *Process) endEach(requests []*Request, chosen func(*Request) bool, onlyInspect bool) ([]Status, error) {
	var failure error
	// A generalized request's functions may make calls that want this space too.
	statuses, indices := p.statuses[:0], p.indices[:0]
	p.statuses, p.indices = nil, nil
	for i, r := range requests {
		if !chosen(r) {
			continue
		}
		var remains *Request
		var status Status
		var err error
		if onlyInspect {
			remains, status, err = p.inspect(r)
		} else {
			remains, status, err = p.retire(r)
		}
		if remains != nil && !remains.Live() { // it was in the array twice
			remains = nil
		}
		if raised, ok := errors.AsType[commError](err); ok {
			status.Error = errs.Class(err)
			if failure == nil {
				failure = commError{errs.New(std.ERR_IN_STATUS, "a request failed with %s: %v", std.ErrorName(status.Error), err), raised.comm}
			}
		}
		requests[i], statuses, indices = remains, append(statuses, status), append(indices, i)
	}
	for i := 0; failure != nil && i < len(statuses); i++ {
		statuses[i].HasError = true
	}
	p.statuses, p.indices = statuses, indices
	return statuses, failure
}
