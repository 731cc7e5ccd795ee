package core

import (
	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// The program's functions for a generalized request. Each takes its extra state.
type (
	QueryFunction  func(state any) (Status, error)
	FreeFunction   func(state any) error
	CancelFunction func(state any, complete bool) error
)

// A generalized request is an operation that the program carries out itself.
type generalized struct {
	queryFunction  QueryFunction
	freeFunction   FreeFunction
	cancelFunction CancelFunction
	state          any

	complete, freed bool
}

func (g *generalized) start() {}

func (g *generalized) done() bool { return g.complete }

func (g *generalized) needs(n *p2p.Needs) { n.Unknown() }

func (g *generalized) outcome() (Status, error) {
	status, err := g.queryFunction(g.state)
	return status, ofNoComm(err)
}

func (g *generalized) release() error { return ofNoComm(g.freeFunction(g.state)) }

func (g *generalized) cancel() error { return g.cancelFunction(g.state, g.complete) }

func ofNoComm(err error) error {
	if err == nil {
		return nil
	}
	return commError{err, nil}
}

// GrequestStart implements MPI_Grequest_start.
func (p *Process) GrequestStart(query QueryFunction, free FreeFunction, cancel CancelFunction, state any) (*Request, error) {
	r := p.newActivity(&generalized{queryFunction: query, freeFunction: free, cancelFunction: cancel, state: state}, p.self)
	r.id, r.active = p.Requests.Add(r), true
	return r, nil
}

// GrequestComplete implements MPI_Grequest_complete.
func (p *Process) GrequestComplete(r *Request) error {
	g, ok := r.activity.(*generalized)
	switch {
	case !ok:
		return errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Grequest_start")
	case g.complete:
		return errs.Arg(std.ERR_REQUEST, "request", "it is already complete")
	case g.freed:
		return p.endActivity(r)
	}
	g.complete = true
	p.engine.Notify()
	return nil
}
