package object

import (
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// An ErrorFunction is a program's error handler. The front end calls it, so it stays an address.
type ErrorFunction struct {
	Address uintptr
	Fortran bool
}

// An Errhandler is an error handler. Programs compare their handles, so each has just one.
type Errhandler struct {
	id       handle.ID
	Function ErrorFunction
	noun     string // of the objects that it is for; "" if it is predefined
	used     bool   // it has been set on some object
	retained bool   // so an object may have it, even once the program has freed it too often
	users    int    // objects, and handles that the program has not freed
}

// Handle returns the handler's handle.
func (h *Errhandler) Handle() handle.ID { return h.id }

// Fatal reports whether the handler ends the job.
func (h *Errhandler) Fatal() bool { return h.id == std.ERRORS_ARE_FATAL || h.id == std.ERRORS_ABORT }

// Owned leaves out handlers that are in use: programs do not free those, and need not.
func (h *Errhandler) Owned() bool { return !h.used }

func (p *Tables) defineErrhandlers() {
	for _, id := range []handle.ID{std.ERRORS_ARE_FATAL, std.ERRORS_ABORT, std.ERRORS_RETURN} {
		p.Errhandlers.Define(id, &Errhandler{id: id})
	}
}

// Retain counts one more user, and returns h.
func (h *Errhandler) Retain() *Errhandler {
	h.users, h.retained = h.users+1, true
	return h
}

// NewErrhandler makes a handler for the objects of one kind.
func (p *Tables) NewErrhandler(function ErrorFunction, noun string) (*Errhandler, error) {
	h := p.freeHandlers.Take()
	h.Function, h.noun, h.users, h.id = function, noun, 1, p.Errhandlers.Add(h)
	return h, nil
}

// Serves reports whether the handler can be given objects of a kind.
func (h *Errhandler) Serves(noun string) bool { return h.noun == "" || h.noun == noun }

// CheckFor refuses a handler that does not serve a kind.
func (h *Errhandler) CheckFor(noun string) error {
	if !h.Serves(noun) {
		return errs.Arg(std.ERR_ARG, "errhandler", "it is for a %s, not a %s", h.noun, noun)
	}
	return nil
}

// ReleaseErrhandler undoes Retain or NewErrhandler.
func (p *Tables) ReleaseErrhandler(h *Errhandler) {
	if h.users--; h.users == 0 && h.id.Dynamic() {
		if p.Errhandlers.Remove(h.id); !h.retained {
			recycle(p, &p.freeHandlers, h)
		}
	}
}

// SetErrhandler replaces an object's handler.
func (p *Tables) SetErrhandler(current **Errhandler, h *Errhandler) {
	old := *current
	h.used = true
	*current = h.Retain()
	p.ReleaseErrhandler(old)
}
