package onesided

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/rma"
)

// An accessRequest is the request.Operation of MPI_Rput and its like. The access has started before the request does.
type accessRequest struct {
	request.Base
	part       *Part
	completion rma.Completion
}

func (p *Part) newRequest() *accessRequest {
	r := p.freeRequests.Take()
	if r.IsNew() {
		r.part = p
		p.requests.Init(&r.Request, r, request.Traits{Notifies: true})
	}
	r.completion = rma.Completion{}
	return r
}

// begin takes the outcome of starting the access.
func (r *accessRequest) begin(w *object.Win, err error) (*request.Request, error) {
	switch p := r.part; {
	case err != nil:
		p.freeRequests.Put(r)
		return nil, err
	case r.completion.Done() && !p.inst.Thorough: // DUNLIN_CHECK finds requests that nobody waits for
		p.freeRequests.Put(r)
		return p.requests.Sent(), nil
	}
	r.completion.OnDone = &r.Request
	return r.part.requests.Begin(r.Open(w.Owner))
}

func (r *accessRequest) Start(check.Form) error           { return nil }
func (r *accessRequest) Done() bool                       { return r.completion.Done() }
func (r *accessRequest) Needs(n *p2p.Needs)               { r.Comm().Win.Needs(n) }
func (r *accessRequest) Outcome() (request.Status, error) { return request.NoStatus(), nil }

func (r *accessRequest) Release() error {
	r.part.freeRequests.Put(r)
	return nil
}

// Rput implements MPI_Rput.
func (p *Part) Rput(origin *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win) (*request.Request, error) {
	r := p.newRequest()
	return r.begin(w, p.put(origin, rank, disp, count, t, w, &r.completion))
}

// Rget implements MPI_Rget.
func (p *Part) Rget(result *args.Data, rank int, disp, count int64, t *object.Datatype, w *object.Win) (*request.Request, error) {
	r := p.newRequest()
	return r.begin(w, p.get(result, rank, disp, count, t, w, &r.completion))
}

// Raccumulate implements MPI_Raccumulate.
func (p *Part) Raccumulate(origin *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win) (*request.Request, error) {
	r := p.newRequest()
	return r.begin(w, p.accumulate(origin, rank, disp, count, t, o, w, &r.completion))
}

// RgetAccumulate implements MPI_Rget_accumulate.
func (p *Part) RgetAccumulate(origin, result *args.Data, rank int, disp, count int64, t *object.Datatype, o *object.Op, w *object.Win) (*request.Request, error) {
	r := p.newRequest()
	return r.begin(w, p.getAccumulate(origin, result, rank, disp, count, t, o, w, &r.completion))
}
