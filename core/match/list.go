package match

// An Entry is the place of one receive or message in the queues. Its owner embeds it, so queueing
// allocates nothing.
type Entry[T any] struct {
	Source, Tag int32
	Owner       T
	order       uint64
	links       [2]link[T]
}

// An entry can be on two lists at once.
const (
	bySource = iota
	byArrival
)

type link[T any] struct{ prev, next *Entry[T] }

type list[T any] struct{ first, last *Entry[T] }

func (l *list[T]) push(e *Entry[T], by int) {
	e.links[by] = link[T]{prev: l.last}
	if l.last == nil {
		l.first = e
	} else {
		l.last.links[by].next = e
	}
	l.last = e
}

func (l *list[T]) remove(e *Entry[T], by int) {
	prev, next := e.links[by].prev, e.links[by].next
	if prev == nil {
		l.first = next
	} else {
		prev.links[by].next = next
	}
	if next == nil {
		l.last = prev
	} else {
		next.links[by].prev = prev
	}
}

// find returns the first entry that matches. Only one side ever holds wildcards.
func (l *list[T]) find(source, tag int32, by int) *Entry[T] {
	for e := l.first; e != nil; e = e.links[by].next {
		if e.matches(source, tag) {
			return e
		}
	}
	return nil
}

func (e *Entry[T]) matches(source, tag int32) bool {
	return (e.Tag == tag || e.Tag == AnyTag || tag == AnyTag) &&
		(e.Source == source || e.Source == AnySource || source == AnySource)
}
