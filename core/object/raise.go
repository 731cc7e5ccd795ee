package object

import (
	"errors"

	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/std"
)

// A CommError is raised on a communicator that is not among the call's arguments. That may be nil, for none.
type CommError struct {
	Err  error
	Comm *Comm
}

func (e CommError) Error() string { return e.Err.Error() }

func (e CommError) Unwrap() error { return e.Err }

// RaiseOn returns an error that goes to c's handler, or nil for nil.
func RaiseOn(c *Comm, err error) error {
	if err == nil {
		return nil
	}
	return CommError{err, c}
}

// Handler returns the error handler for a failed call, and the object to give it.
// c and w are the call's communicator and window, or nil.
func (p *Tables) Handler(err error, c *Comm, w *Win) (*Errhandler, handle.ID) {
	if raised, ok := errors.AsType[CommError](err); ok {
		c = raised.Comm
	}
	if c != nil && c.Win != nil {
		w = c.Win
	}
	switch {
	case p.inst.Phase() != instance.Running:
		return p.Errhandlers.Get(std.ERRORS_ARE_FATAL), std.COMM_NULL
	case w != nil:
		return w.Errhandler, w.id
	case c != nil && c.File != nil:
		return c.File.Errhandler, c.File.id
	case c != nil:
	case p.inst.WorldPhase() != instance.Running:
		return p.Errhandlers.Get(std.ERRORS_ARE_FATAL), std.COMM_NULL
	case p.Self.ErrhandlerSet:
		c = p.Self
	default: // as before MPI 4.0, which most programs still expect
		c = p.World
	}
	return c.Errhandler, c.id
}
