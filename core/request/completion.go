package request

import (
	"dunlin/core/std"
)

// In this file, a request that is nil or not active counts as absent.

func (r *Request) finished() bool { return r.Active() && r.done() }

// settled reports whether there is nothing to wait for.
func (r *Request) settled() bool { return !r.Active() || r.done() }

// receivedWell reports whether a request that is done is a receive with nothing to report but its status.
func (r *Request) receivedWell() bool {
	return r.receives && r.transfer.Status.Dropped == 0 && !r.watched
}

// retire ends a settled request, and returns what its handle becomes.
func (r *Request) retire() (_ *Request, status Status, err error) {
	switch {
	case !r.Active():
		return r, emptyStatus, nil
	case r.shared:
		return nil, r.sharedStatus(), nil
	case r.receivedWell():
		status = StatusOf(&r.transfer.Status)
	default:
		status, err = r.outcome()
	}
	if r.persistent {
		r.active = false
		return r, status, err
	}
	if failure := r.Recycle(); failure != nil {
		err = failure
	}
	return nil, status, err
}

// Wait implements MPI_Wait.
func (p *Pool) Wait(r *Request) (*Request, Status, error) {
	switch {
	case r == nil:
		return nil, Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG, StatusNotes: StatusNotes{HasError: true}}, nil
	case r.shared:
		p.inst.Engine.Flush(false)
		return nil, r.sharedStatus(), nil
	case !r.active || r.spin():
		p.inst.Engine.Flush(false)
	default:
		p.inst.Engine.WaitFor(r.settled, r.needs)
	}
	return r.retire()
}

// test makes what progress it can without waiting, and reports whether r is settled.
func (p *Pool) test(r *Request) bool {
	switch e := p.inst.Engine; {
	case r.settled():
		p.passOver()
		return true
	case e.Idle():
		return false
	default:
		return r.transfer != nil && e.TryFinish(r.transfer) || e.Test(r.settled)
	}
}

// passOver takes the place of progress in a test that has found what it looked for.
func (p *Pool) passOver() {
	p.inst.Engine.ProgressIfDue()
	p.inst.Engine.Flush(false)
}

// Test implements MPI_Test.
func (p *Pool) Test(r *Request) (*Request, bool, Status, error) {
	if !p.test(r) {
		return r, false, Status{}, nil
	}
	r, status, err := r.retire()
	return r, true, status, err
}

// inspect is retire, for a request that is to stay as it is.
func (r *Request) inspect() (*Request, Status, error) {
	if !r.Active() {
		return r, emptyStatus, nil
	}
	status, err := r.outcome()
	return r, status, err
}

// RequestGetStatus implements MPI_Request_get_status.
func (p *Pool) RequestGetStatus(r *Request) (bool, Status, error) {
	if !p.test(r) {
		return false, Status{}, nil
	}
	_, status, err := r.inspect()
	return true, status, err
}
