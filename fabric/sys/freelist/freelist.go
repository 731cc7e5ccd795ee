// Package freelist keeps objects for use again, so that steady traffic makes no garbage.
package freelist

// A List holds objects that nothing is using. The zero List is empty. It is not safe for concurrent use.
type List[T any] []*T

// Take returns an object as it was put back, or a zero one.
func (l *List[T]) Take() (object *T) {
	last := len(*l) - 1
	if last < 0 {
		return new(T)
	}
	object, *l = (*l)[last], (*l)[:last]
	return object
}

// Put keeps an object for a later Take.
func (l *List[T]) Put(object *T) { *l = append(*l, object) }
