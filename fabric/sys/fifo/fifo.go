// Package fifo has queues that allocate nothing in steady use.
package fifo

// A Queue stops allocating once it has reached its greatest length. The zero Queue is empty.
type Queue[T any] struct {
	items []T
	first int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.first }

// Front returns the oldest item, which stays in place until the next Push.
func (q *Queue[T]) Front() *T { return &q.items[q.first] }

// All returns the items, oldest first, which stay in place until the next Push.
func (q *Queue[T]) All() []T { return q.items[q.first:] }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if q.first > 0 && q.first >= q.Len() {
		q.items, q.first = q.items[:copy(q.items, q.items[q.first:])], 0
	}
	q.items = append(q.items, item)
}

// Pop removes the oldest item.
func (q *Queue[T]) Pop() (item T) {
	item, q.items[q.first] = q.items[q.first], item
	q.first++
	return item
}
