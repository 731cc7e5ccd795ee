// Package match pairs receives with messages by source and tag, in the order that MPI requires:
// a message takes the earliest receive that fits it, and a receive the earliest message.
package match

import "dunlin/core/std"

// The wildcards.
const (
	AnySource = std.ANY_SOURCE
	AnyTag    = std.ANY_TAG
)

// buckets spreads sources over lists, so that a flood from one rank does not slow the others.
// Every communicator in use has them all, so they are few.
const buckets = 16

// Queues holds one context's posted receives, of type R, and unexpected messages, of type M.
// The zero value is empty.
type Queues[R, M any] struct {
	posted     [buckets]list[R]
	wildcards  list[R] // receives from AnySource
	posts      uint64
	unexpected [buckets]list[M]
	arrivals   list[M]
}

func bucket(source int32) uint32 { return uint32(source) % buckets }

func (q *Queues[R, M]) receives(source int32) *list[R] {
	if source == AnySource {
		return &q.wildcards
	}
	return &q.posted[bucket(source)]
}

// Post queues a receive that FindMessage had nothing for.
func (q *Queues[R, M]) Post(receive *Entry[R]) {
	q.posts++
	receive.order = q.posts
	q.receives(receive.Source).push(receive, bySource)
}

// Unpost removes a posted receive.
func (q *Queues[R, M]) Unpost(receive *Entry[R]) {
	q.receives(receive.Source).remove(receive, bySource)
}

// FindReceive returns the receive that a message belongs to, or nil.
func (q *Queues[R, M]) FindReceive(source, tag int32) *Entry[R] {
	named := q.posted[bucket(source)].find(source, tag, bySource)
	for e := q.wildcards.first; e != nil && (named == nil || e.order < named.order); e = e.links[bySource].next {
		if e.matches(source, tag) {
			return e
		}
	}
	return named
}

// Hold queues a message that FindReceive had nothing for.
func (q *Queues[R, M]) Hold(message *Entry[M]) {
	q.unexpected[bucket(message.Source)].push(message, bySource)
	q.arrivals.push(message, byArrival)
}

// Release removes a held message.
func (q *Queues[R, M]) Release(message *Entry[M]) {
	q.unexpected[bucket(message.Source)].remove(message, bySource)
	q.arrivals.remove(message, byArrival)
}

// FindMessage returns the message that a receive would take, or nil.
func (q *Queues[R, M]) FindMessage(source, tag int32) *Entry[M] {
	if source == AnySource {
		return q.arrivals.find(source, tag, byArrival)
	}
	return q.unexpected[bucket(source)].find(source, tag, bySource)
}

// FindHeld returns the first held message from source whose owner is wanted, or nil.
func (q *Queues[R, M]) FindHeld(source int32, wanted func(M) bool) *Entry[M] {
	for e := q.unexpected[bucket(source)].first; e != nil; e = e.links[bySource].next {
		if e.Source == source && wanted(e.Owner) {
			return e
		}
	}
	return nil
}

// Receives yields those that are posted, in no order.
func (q *Queues[R, M]) Receives(yield func(R) bool) {
	for _, l := range append(q.posted[:], q.wildcards) {
		for e := l.first; e != nil; e = e.links[bySource].next {
			if !yield(e.Owner) {
				return
			}
		}
	}
}

// Messages yields those that are held, oldest first.
func (q *Queues[R, M]) Messages(yield func(M) bool) {
	for e := q.arrivals.first; e != nil && yield(e.Owner); {
		e = e.links[byArrival].next
	}
}
