package core

import (
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
)

// A recycler keeps a few freed objects to use again.
type recycler[T any] struct{ freelist.List[T] }

// keep reports whether it has kept the object. It does not while another thread may be waiting in a call
// that was given its handle.
func (r *recycler[T]) keep(p *Process, object *T) bool {
	const most = 16
	if len(r.List) == most || p.threadLevel == std.THREAD_MULTIPLE {
		return false
	}
	r.Put(object)
	return true
}
