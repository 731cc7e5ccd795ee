package core

import "dunlin/core/std"

// A recycler keeps a few freed objects to use again.
type recycler[T any] struct {
	count   int
	objects [16]*T
}

// take returns an object as it was kept, or a zero one.
func (r *recycler[T]) take() *T {
	if r.count == 0 {
		return new(T)
	}
	r.count--
	return r.objects[r.count]
}

// keep reports whether it has kept the object. It does not while another thread may be waiting in a call
// that was given its handle.
func (r *recycler[T]) keep(p *Process, object *T) bool {
	if r.count == len(r.objects) || p.threadLevel == std.THREAD_MULTIPLE {
		return false
	}
	r.objects[r.count] = object
	r.count++
	return true
}
