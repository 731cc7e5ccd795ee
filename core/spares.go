package core

// spares keeps objects for use again, so that steady traffic makes no garbage.
type spares[T any] []*T

// take returns an object as it was put back, or a zero one.
func (s *spares[T]) take() (object *T) {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	object, *s = (*s)[last], (*s)[:last]
	return object
}

func (s *spares[T]) put(object *T) { *s = append(*s, object) }
