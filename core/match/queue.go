package match

import (
	"math/bits"

	"dunlin/fabric/sys/fifo"
)

// An Entry is the place of one receive or message in the queues. Its owner embeds it, so queueing
// allocates nothing.
type Entry[T any] struct {
	Source, Tag int32
	Owner       T
	inOrder     fifo.Node[*Entry[T]]
	order       uint64
	inIndex     [views]fifo.Node[*Entry[T]]
}

// matches relies on only one side ever holding wildcards.
func (e *Entry[T]) matches(source, tag int32) bool {
	return (e.Tag == tag || e.Tag == AnyTag || tag == AnyTag) &&
		(e.Source == source || e.Source == AnySource || source == AnySource)
}

// Accepts reports whether a receive can take a message.
func (e *Entry[T]) Accepts(source, tag int32) bool {
	return (e.Tag == tag || e.Tag == AnyTag) && (e.Source == source || e.Source == AnySource)
}

// A view is a way to look entries up.
type view uint8

const (
	byBoth view = iota
	bySource
	byTag
	views
)

func (v view) key(source, tag int32) uint64 {
	switch v {
	case bySource:
		tag = 0
	case byTag:
		source = 0
	}
	return uint64(uint32(source))<<32 | uint64(uint32(tag))
}

const (
	// walkLimit is the most entries that a search passes over before it makes an index.
	walkLimit = 12
	// fewEntries is the length at which a queue gives its indexes up.
	fewEntries = 4
)

// A queue holds entries in order. Most are short, or are taken from the front, and are only a list.
// Otherwise each view that is searched gets an index: a hash table whose buckets keep that order.
type queue[T any] struct {
	entries fifo.List[*Entry[T]]
	length  int
	pushes  uint64
	indexed uint8 // a bit for each view
	indexes *[views][]fifo.List[*Entry[T]]
	steps   int // entries that were passed over or indexed, for tests
}

func (q *queue[T]) has(v view) bool { return q.indexed&(1<<v) != 0 }

func (q *queue[T]) push(e *Entry[T]) {
	q.length++
	q.pushes++
	e.order = q.pushes
	q.entries.Push(&e.inOrder, e)
	for v := byBoth; q.indexed>>v != 0; v++ {
		if q.has(v) {
			q.enter(v, e)
			if q.length > len(q.indexes[v]) {
				q.index(v)
			}
		}
	}
}

func (q *queue[T]) remove(e *Entry[T]) {
	q.length--
	q.entries.Remove(&e.inOrder)
	if q.indexed == 0 {
		return
	}
	q.leave(e)
	if q.length <= fewEntries {
		for p := q.entries.First(); p != nil; p = p.Next() {
			q.leave(p.Item)
		}
		q.indexed = 0
	}
}

// walk searches from the front. It is not sure of the answer if that would take long.
func (q *queue[T]) walk(source, tag int32) (_ *Entry[T], sure bool) {
	p := q.entries.First()
	for left := walkLimit; p != nil; p, left = p.Next(), left-1 {
		if p.Item.matches(source, tag) {
			return p.Item, true
		} else if left == 0 {
			return nil, false
		}
		q.steps++
	}
	return nil, true
}

// index fills a view's table, which is kept for the next time once it is empty.
func (q *queue[T]) index(v view) {
	if q.indexes == nil {
		q.indexes = new([views][]fifo.List[*Entry[T]])
	}
	if q.length > len(q.indexes[v]) {
		q.indexes[v] = make([]fifo.List[*Entry[T]], 1<<bits.Len(uint(q.length)))
	}
	q.indexed |= 1 << v
	for p := q.entries.First(); p != nil; p = p.Next() {
		q.enter(v, p.Item)
	}
}

func (q *queue[T]) bucket(v view, key uint64) *fifo.List[*Entry[T]] {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(key^odd, odd)
	table := q.indexes[v]
	return &table[(high^low)*odd>>32&uint64(len(table)-1)]
}

func (q *queue[T]) enter(v view, e *Entry[T]) {
	q.steps++
	q.bucket(v, v.key(e.Source, e.Tag)).Push(&e.inIndex[v], e)
}

func (q *queue[T]) leave(e *Entry[T]) {
	for v := range views {
		if q.has(v) {
			q.bucket(v, v.key(e.Source, e.Tag)).Remove(&e.inIndex[v])
		}
	}
}

// lookUp returns the first entry that is the same in an indexed view. A wildcard equals only itself.
func (q *queue[T]) lookUp(v view, source, tag int32) *Entry[T] {
	key := v.key(source, tag)
	for p := q.bucket(v, key).First(); p != nil; p = p.Next() {
		if v.key(p.Item.Source, p.Item.Tag) == key {
			return p.Item
		}
		q.steps++
	}
	return nil
}

func (q *queue[T]) owners(yield func(T) bool) {
	for p := q.entries.First(); p != nil && yield(p.Item.Owner); {
		p = p.Next()
	}
}
