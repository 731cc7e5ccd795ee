package request

import (
	"errors"
	"slices"

	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
)

// This file has the calls that complete or inspect an array of requests.

// RequestGetStatusAll implements MPI_Request_get_status_all.
func (p *Pool) RequestGetStatusAll(requests []*Request) (bool, []Status, error) {
	if !p.testAll(requests) {
		return false, nil, nil
	}
	statuses, err := p.endEach(requests, allOf, true)
	return true, statuses, err
}

// RequestGetStatusAny implements MPI_Request_get_status_any.
func (p *Pool) RequestGetStatusAny(requests []*Request) (int, bool, Status, error) {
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
func (p *Pool) RequestGetStatusSome(requests []*Request) (int, []int, []Status, error) {
	if !p.testSome(requests) {
		return 0, nil, nil, nil
	}
	return p.endFinished(requests, true)
}

// Waitall implements MPI_Waitall. Like the calls below, it sets the requests that it frees to nil.
func (p *Pool) Waitall(requests []*Request) ([]Status, error) {
	p.awaitAll(requests)
	return p.endEach(requests, allOf, false)
}

// Testall implements MPI_Testall.
func (p *Pool) Testall(requests []*Request) (bool, []Status, error) {
	if !p.testAll(requests) {
		return false, nil, nil
	}
	statuses, err := p.endEach(requests, allOf, false)
	return true, statuses, err
}

// Waitany implements MPI_Waitany.
func (p *Pool) Waitany(requests []*Request) (int, Status, error) {
	p.awaitAny(requests)
	return p.retireFirst(requests)
}

// Testany implements MPI_Testany.
func (p *Pool) Testany(requests []*Request) (int, bool, Status, error) {
	if !p.testAny(requests) {
		return std.UNDEFINED, false, Status{}, nil
	}
	index, status, err := p.retireFirst(requests)
	return index, true, status, err
}

// Waitsome implements MPI_Waitsome.
func (p *Pool) Waitsome(requests []*Request) (int, []int, []Status, error) {
	p.inst.Engine.Progress() // or one request that is already done would hide the others
	p.awaitAny(requests)
	return p.endFinished(requests, false)
}

// Testsome implements MPI_Testsome.
func (p *Pool) Testsome(requests []*Request) (int, []int, []Status, error) {
	if !p.testSome(requests) {
		return 0, nil, nil, nil
	}
	return p.endFinished(requests, false)
}

func (p *Pool) retireFirst(requests []*Request) (index int, status Status, err error) {
	if index, _ = firstFinished(requests); index < 0 {
		return std.UNDEFINED, emptyStatus, nil
	}
	requests[index], status, err = requests[index].retire()
	return index, status, err
}

// endFinished is for requests of which one has finished, or none is pending.
func (p *Pool) endFinished(requests []*Request, onlyInspect bool) (int, []int, []Status, error) {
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

// endOrdinary ends settled requests up to the first that is inactive, persistent, or could fail or run the program's
// code. It returns their number.
func (p *Pool) endOrdinary(requests []*Request, statuses []Status) int {
	statuses = statuses[:len(requests)]
	for i, r := range requests {
		switch {
		case !r.Active() || r.persistent:
			return i
		case r.shared:
			statuses[i] = r.sharedStatus()
		case r.receivedWell():
			statuses[i] = StatusOf(&r.transfer.Status)
			_ = r.Recycle() // a receive's cannot fail
		default:
			return i
		}
		requests[i] = nil
	}
	return len(requests)
}

func (p *Pool) endEach(requests []*Request, chosen selection, onlyInspect bool) ([]Status, error) {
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
			_, *status, err = r.inspect()
		} else if r, *status, err = r.retire(); r == nil || !r.HasHandle() { // one without was in the array twice
			requests[i] = nil
		}
		if err != nil {
			failure = errs.First(failure, failedInStatus(status, err))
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
	raised, ok := errors.AsType[object.CommError](err)
	if !ok {
		return nil
	}
	status.Error = errs.Class(err)
	return object.RaiseOn(raised.Comm, errs.New(std.ERR_IN_STATUS, "a request failed with %s: %v", std.ErrorName(status.Error), err))
}
