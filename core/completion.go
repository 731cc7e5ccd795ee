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

func (r *Request) commonStatus() Status {
	return Status{Source: r.transfer.Status.Source, Tag: std.ANY_TAG}
}

// receivedWell reports whether a settled request is a receive with nothing to report but its status.
func (r *Request) receivedWell() bool {
	return r.operation == receiving && r.transfer.Status.Dropped == 0 && !r.inFlight
}

// retire ends a settled request, and returns what its handle becomes.
func (p *Process) retire(r *Request) (*Request, Status, error) {
	if !r.pending() {
		return r, emptyStatus, nil
	}
	if r.common {
		return nil, r.commonStatus(), nil
	}
	var status Status
	var err error
	if r.receivedWell() {
		status = statusOf(&r.transfer.Status)
	} else {
		status, err = r.outcome()
	}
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
	switch {
	case r == nil:
		return nil, Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG, StatusNotes: StatusNotes{HasError: true}}, nil
	case r.common:
		p.engine.Flush(false)
		return nil, r.commonStatus(), nil
	case !r.active || p.finishSoon(r):
		p.engine.Flush(false)
	default:
		p.engine.WaitFor(r.settled, r.needs)
	}
	return p.retire(r)
}

// test makes what progress it can without waiting, and reports whether r is settled.
func (p *Process) test(r *Request) bool {
	switch e := p.engine; {
	case r.settled():
		p.passOver()
		return true
	case e.Idle():
		return false
	default:
		return r.single() && e.TryFinish(&r.transfer) || e.Test(r.settled)
	}
}

// passOver takes the place of progress in a test that has found what it looked for.
func (p *Process) passOver() {
	p.engine.ProgressIfDue()
	p.engine.Flush(false)
}

// Test implements MPI_Test.
func (p *Process) Test(r *Request) (*Request, bool, Status, error) {
	if !p.test(r) {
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
	if !p.test(r) {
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
	statuses, err := p.endEach(requests, allOf, true)
	return true, statuses, err
}

// RequestGetStatusAny implements MPI_Request_get_status_any.
func (p *Process) RequestGetStatusAny(requests []*Request) (int, bool, Status, error) {
	if !p.testAny(requests) {
		return std.UNDEFINED, false, Status{}, nil
	}
	index, _ := firstFinished(requests)
	if index < 0 {
		return std.UNDEFINED, true, emptyStatus, nil
	}
	status, err := requests[index].outcome()
	return index, true, status, err
}

// RequestGetStatusSome implements MPI_Request_get_status_some.
func (p *Process) RequestGetStatusSome(requests []*Request) (int, []int, []Status, error) {
	if !p.testSome(requests) {
		return 0, nil, nil, nil
	}
	return p.endFinished(requests, true)
}

// Waitall implements MPI_Waitall. Like the calls below, it sets the requests that it frees to nil.
func (p *Process) Waitall(requests []*Request) ([]Status, error) {
	p.awaitAll(requests)
	return p.endEach(requests, allOf, false)
}

// Testall implements MPI_Testall.
func (p *Process) Testall(requests []*Request) (bool, []Status, error) {
	if !p.testAll(requests) {
		return false, nil, nil
	}
	statuses, err := p.endEach(requests, allOf, false)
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
	return p.endFinished(requests, false)
}

// Testsome implements MPI_Testsome.
func (p *Process) Testsome(requests []*Request) (int, []int, []Status, error) {
	if !p.testSome(requests) {
		return 0, nil, nil, nil
	}
	return p.endFinished(requests, false)
}

func (p *Process) retireFirst(requests []*Request) (index int, status Status, err error) {
	if index, _ = firstFinished(requests); index < 0 {
		return std.UNDEFINED, emptyStatus, nil
	}
	requests[index], status, err = p.retire(requests[index])
	return index, status, err
}

// endFinished is for requests of which one has finished, or none is pending.
func (p *Process) endFinished(requests []*Request, onlyInspect bool) (int, []int, []Status, error) {
	statuses, err := p.endEach(requests, someOf, onlyInspect)
	if len(statuses) == 0 {
		return std.UNDEFINED, nil, nil, nil
	}
	return len(statuses), p.indices, statuses, err
}

// A selection says which requests of an array a call ends.
type selection bool

const (
	allOf  selection = false // and they are settled
	someOf selection = true  // those that have finished, whose positions go into p.indices
)

// endOrdinary ends settled requests up to the first that is null, persistent, or could fail or run the program's
// code. It returns their number.
func (p *Process) endOrdinary(requests []*Request, statuses []Status) int {
	statuses = statuses[:len(requests)]
	for i, r := range requests {
		switch {
		case r == nil || r.persistent:
			return i
		case r.common:
			statuses[i] = r.commonStatus()
		case r.receivedWell():
			statuses[i] = statusOf(&r.transfer.Status)
			p.recycle(r)
		default:
			return i
		}
		requests[i] = nil
	}
	return len(requests)
}

func (p *Process) endEach(requests []*Request, chosen selection, onlyInspect bool) ([]Status, error) {
	var failure error
	// A generalized request's functions may make calls that want this space too.
	statuses, indices := slices.Grow(p.statuses[:0], len(requests)), p.indices[:0]
	p.statuses, p.indices = nil, nil
	if chosen == allOf && !onlyInspect {
		statuses = statuses[:p.endOrdinary(requests, statuses)]
	}
	for i := len(statuses); i < len(requests); i++ {
		r := requests[i]
		if chosen == someOf {
			if !r.finished() {
				continue
			}
			indices = append(indices, i)
		}
		statuses = statuses[:len(statuses)+1]
		status := &statuses[len(statuses)-1]
		var err error
		if onlyInspect {
			_, *status, err = p.inspect(r)
		} else if r, *status, err = p.retire(r); r == nil || !r.Live() { // one that is not was in the array twice
			requests[i] = nil
		}
		if err != nil {
			failure = firstError(failure, failedInStatus(status, err))
		}
	}
	for i := 0; failure != nil && i < len(statuses); i++ {
		statuses[i].HasError = true
	}
	p.statuses, p.indices = statuses, indices
	return statuses, failure
}

// failedInStatus notes the error of one request of an array, and returns that of the call.
func failedInStatus(status *Status, err error) error {
	raised, ok := errors.AsType[commError](err)
	if !ok {
		return nil
	}
	status.Error = errs.Class(err)
	return commError{errs.New(std.ERR_IN_STATUS, "a request failed with %s: %v", std.ErrorName(status.Error), err), raised.comm}
}
