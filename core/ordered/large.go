package ordered

import "github.com/tidwall/btree"

// A largeMap does everything in logarithmic time or less, even finding the nth key after a deletion. The zero largeMap is empty.
type largeMap[K comparable, V any] struct {
	items    map[K]item[V]
	arrivals btree.Map[uint64, K]
	arrived  uint64
}

type item[V any] struct {
	value   V
	arrival uint64
}

// Len returns the number of keys.
func (m *largeMap[K, V]) Len() int { return len(m.items) }

// Get returns the value of a key.
func (m *largeMap[K, V]) Get(key K) (V, bool) {
	found, ok := m.items[key]
	return found.value, ok
}

// Set adds a key at the end and returns true, or gives it a new value in its old place.
func (m *largeMap[K, V]) Set(key K, value V) (added bool) {
	if m.items == nil {
		m.items = map[K]item[V]{}
	}
	old, present := m.items[key]
	if !present {
		m.arrived++
		old.arrival = m.arrived
		m.arrivals.Load(old.arrival, key)
	}
	m.items[key] = item[V]{value, old.arrival}
	return !present
}

// Delete removes a key, and reports whether it was there.
func (m *largeMap[K, V]) Delete(key K) bool {
	old, present := m.items[key]
	if present {
		delete(m.items, key)
		m.arrivals.Delete(old.arrival)
	}
	return present
}

// Key returns the nth key. n is from 0 to Len()-1.
func (m *largeMap[K, V]) Key(n int) K {
	_, key, _ := m.arrivals.GetAt(n)
	return key
}

// All is Map.All.
func (m *largeMap[K, V]) All(yield func(K, V) bool) {
	for _, key := range m.arrivals.Values() {
		if value, ok := m.Get(key); ok && !yield(key, value) {
			return
		}
	}
}
