// Package ordered has a map, and a grouping, that remember the order in which their keys arrived.
package ordered

// short is the length up to which a scan beats hashing.
const short = 16

// A Map is a plain list while it has few keys, and then allocates nothing when it is filled again. The zero Map is empty.
type Map[K comparable, V any] struct {
	few  []pair[K, V]
	many *largeMap[K, V] // takes over from few
}

type pair[K comparable, V any] struct {
	key   K
	value V
}

// Len returns the number of keys.
func (s *Map[K, V]) Len() int {
	if s.many != nil {
		return s.many.Len()
	}
	return len(s.few)
}

// Get returns the value of a key.
func (s *Map[K, V]) Get(key K) (value V, ok bool) {
	for i := range s.few {
		if s.few[i].key == key {
			return s.few[i].value, true
		}
	}
	if s.many == nil {
		return value, false
	}
	return s.many.Get(key)
}

// Set adds a key at the end and returns true, or gives it a new value in its old place.
func (s *Map[K, V]) Set(key K, value V) (added bool) {
	for i := range s.few {
		if s.few[i].key == key {
			s.few[i].value = value
			return false
		}
	}
	if len(s.few) == short {
		s.many = new(largeMap[K, V])
		for _, p := range s.few {
			s.many.Set(p.key, p.value)
		}
		s.few = nil
	}
	if s.many != nil {
		return s.many.Set(key, value)
	}
	s.few = append(s.few, pair[K, V]{key, value})
	return true
}

// Delete removes a key, and returns the value that it had.
func (s *Map[K, V]) Delete(key K) (value V, ok bool) {
	few := s.few
	for i := range few {
		if few[i].key == key {
			value = few[i].value
			for ; i+1 < len(few); i++ {
				few[i] = few[i+1]
			}
			few[i], s.few = pair[K, V]{}, few[:i]
			return value, true
		}
	}
	if s.many == nil {
		return value, false
	}
	value, _ = s.many.Get(key)
	return value, s.many.Delete(key)
}

// Key returns the nth key. n is from 0 to Len()-1.
func (s *Map[K, V]) Key(n int) K {
	if s.many != nil {
		return s.many.Key(n)
	}
	return s.few[n].key
}

// Assign gives s the contents of other.
func (s *Map[K, V]) Assign(other *Map[K, V]) {
	s.few, s.many = append(s.few[:0], other.few...), nil
	if other.many != nil {
		for key, value := range other.many.All {
			s.Set(key, value)
		}
	}
}

// All yields the keys that the map had when it was called, in order, with their present values.
// The caller may change the map meanwhile.
func (s *Map[K, V]) All(yield func(K, V) bool) {
	if s.many != nil {
		s.many.All(yield)
		return
	}
	var room [short]pair[K, V]
	for _, p := range room[:copy(room[:], s.few)] {
		if value, ok := s.Get(p.key); ok && !yield(p.key, value) {
			return
		}
	}
}
