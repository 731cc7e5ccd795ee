package bind

import (
	"slices"

	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
)

func (c *call) inStringTag(i int) string {
	return c.inBounded(i, c.abi.limits[maxStringtagLen], std.ERR_ARG)
}

// sessionHandler returns the error handler of the call's session, or the one that it was given for
// an object that has no parent. Otherwise it returns nil.
func (c *call) sessionHandler() (*object.Errhandler, handle.ID) {
	if i := slices.IndexFunc(c.params, func(p param) bool { return p.set == setSession && !p.fresh }); i >= 0 {
		if s := c.process.Objects.Sessions.Get(c.inID(i)); s != nil {
			return s.Errhandler, s.Handle()
		}
	}
	given := slices.IndexFunc(c.params, func(p param) bool { return p.set == setErrhandler && p.shape == immediate })
	made := slices.IndexFunc(c.params, func(p param) bool { return p.fresh })
	if given < 0 || made < 0 {
		return nil, 0
	}
	kind := c.process.Objects.Comms.Kind
	if c.params[made].set == setSession {
		kind = c.process.Objects.Sessions.Kind
	}
	if h := c.process.Objects.Errhandlers.Get(c.inID(given)); h != nil && h.Serves(kind.Noun) {
		return h, kind.Null
	}
	return nil, 0
}
