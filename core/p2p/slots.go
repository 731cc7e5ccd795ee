package p2p

// slots gives objects small numbers that frames can carry. 0 is never one of them.
type slots[T any] struct {
	objects []*T
	free    []uint32
}

func (s *slots[T]) add(object *T) uint32 {
	if last := len(s.free) - 1; last >= 0 {
		slot := s.free[last]
		s.free = s.free[:last]
		s.objects[slot-1] = object
		return slot
	}
	s.objects = append(s.objects, object)
	return uint32(len(s.objects))
}

func (s *slots[T]) get(slot uint32) *T { return s.objects[slot-1] }

func (s *slots[T]) remove(slot uint32) *T {
	object := s.objects[slot-1]
	s.objects[slot-1] = nil
	s.free = append(s.free, slot)
	return object
}

func (s *slots[T]) count() int { return len(s.objects) - len(s.free) }
