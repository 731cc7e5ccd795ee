package request

import (
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// The program's functions for a generalized request. Each takes its extra state.
type (
	QueryFunction  func(state any) (Status, error)
	FreeFunction   func(state any) error
	CancelFunction func(state any, complete bool) error
)

// A generalized request is an operation that the program carries out itself. Its errors belong to no communicator.
type generalized struct {
	Base
	query  QueryFunction
	free   FreeFunction
	cancel CancelFunction
	state  any

	complete, freed bool
}

func (g *generalized) Start(check.Form) error { return nil }

func (g *generalized) Done() bool { return g.complete }

func (g *generalized) Needs(n *p2p.Needs) { n.Unknown() }

func (g *generalized) Outcome() (Status, error) {
	status, err := g.query(g.state)
	return status, object.RaiseOn(nil, err)
}

func (g *generalized) Release() error { return object.RaiseOn(nil, g.free(g.state)) }

func (g *generalized) Cancel() error { return g.cancel(g.state, g.complete) }

func (g *generalized) Free() error {
	if g.freed = true; !g.complete { // MPI_Grequest_complete still needs the handle
		return nil
	}
	return g.Recycle()
}

// GrequestStart implements MPI_Grequest_start.
func (p *Pool) GrequestStart(query QueryFunction, free FreeFunction, cancel CancelFunction, state any) (*Request, error) {
	g := &generalized{query: query, free: free, cancel: cancel, state: state}
	return p.Begun(p.Init(&g.Request, g, Traits{}).Open(p.objects.Self)), nil
}

// GrequestComplete implements MPI_Grequest_complete.
func (p *Pool) GrequestComplete(r *Request) error {
	g, ok := r.operation.(*generalized)
	switch {
	case !ok:
		return errs.Arg(std.ERR_REQUEST, "request", "it is not from MPI_Grequest_start")
	case g.complete:
		return errs.Arg(std.ERR_REQUEST, "request", "it is already complete")
	case g.freed:
		return r.Recycle()
	}
	g.complete = true
	p.inst.Engine.Notify()
	return nil
}
