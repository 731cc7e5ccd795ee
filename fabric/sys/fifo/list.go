package fifo

// A Node is where an item is in a List. The item holds it, so a List allocates nothing.
type Node[T any] struct {
	Item       T
	prev, next *Node[T]
}

// Next returns the node after p, or nil.
func (p *Node[T]) Next() *Node[T] { return p.next }

// A List is a queue that items can also leave out of turn. The zero value is empty.
type List[T any] struct{ first, last *Node[T] }

// First returns the oldest item's node, or nil.
func (l *List[T]) First() *Node[T] { return l.first }

// Push adds an item, with a node that is in no list.
func (l *List[T]) Push(p *Node[T], item T) {
	p.Item, p.prev, p.next = item, l.last, nil
	if l.last == nil {
		l.first = p
	} else {
		l.last.next = p
	}
	l.last = p
}

// Remove takes out a node that is in l.
func (l *List[T]) Remove(p *Node[T]) {
	if p.prev == nil {
		l.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		l.last = p.prev
	} else {
		p.next.prev = p.prev
	}
}
