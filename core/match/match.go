// Package match pairs receives with messages by source and tag, in the order that MPI requires:
// a message takes the earliest receive that fits it, and a receive the earliest message.
package match

import "dunlin/core/std"

// The wildcards.
const (
	AnySource = std.ANY_SOURCE
	AnyTag    = std.ANY_TAG
)

// Queues holds one context's posted receives, of type R, and unexpected messages, of type M.
// On average no operation takes longer for their being long. The zero value is empty.
type Queues[R, M any] struct {
	posted     queue[R]
	wildcards  int // among those
	unexpected queue[M]
}

// Post queues a receive that FindMessage had nothing for.
func (q *Queues[R, M]) Post(receive *Entry[R]) {
	if q.posted.push(receive); receive.Source == AnySource || receive.Tag == AnyTag {
		q.wildcards++
	}
}

// Unpost removes a posted receive.
func (q *Queues[R, M]) Unpost(receive *Entry[R]) {
	if q.posted.remove(receive); receive.Source == AnySource || receive.Tag == AnyTag {
		q.wildcards--
	}
}

// FirstReceive returns the oldest receive, or nil. If it Accepts a message, it is the one that FindReceive would find.
func (q *Queues[R, M]) FirstReceive() *Entry[R] {
	if first := q.posted.entries.First(); first != nil {
		return first.Item
	}
	return nil
}

// HoldsAny reports whether there is any unexpected message.
func (q *Queues[R, M]) HoldsAny() bool { return q.unexpected.length != 0 }

// FindReceive returns the receive that a message belongs to, or nil.
func (q *Queues[R, M]) FindReceive(source, tag int32) *Entry[R] {
	if !q.posted.has(byBoth) {
		if e, sure := q.posted.walk(source, tag); sure {
			return e
		}
		q.posted.index(byBoth)
	}
	earliest := q.posted.lookUp(byBoth, source, tag)
	if q.wildcards > 0 {
		for _, wild := range [...][2]int32{{AnySource, tag}, {source, AnyTag}, {AnySource, AnyTag}} {
			if e := q.posted.lookUp(byBoth, wild[0], wild[1]); e != nil && (earliest == nil || e.order < earliest.order) {
				earliest = e
			}
		}
	}
	return earliest
}

// Hold queues a message that FindReceive had nothing for.
func (q *Queues[R, M]) Hold(message *Entry[M]) { q.unexpected.push(message) }

// Release removes a held message.
func (q *Queues[R, M]) Release(message *Entry[M]) { q.unexpected.remove(message) }

// FindMessage returns the message that a receive would take, or nil.
func (q *Queues[R, M]) FindMessage(source, tag int32) *Entry[M] {
	if q.unexpected.length == 0 {
		return nil
	}
	v := byBoth
	switch {
	case source == AnySource && tag == AnyTag:
		return q.unexpected.entries.First().Item
	case source == AnySource:
		v = byTag
	case tag == AnyTag:
		v = bySource
	}
	if !q.unexpected.has(v) {
		if e, sure := q.unexpected.walk(source, tag); sure {
			return e
		}
		q.unexpected.index(v)
	}
	return q.unexpected.lookUp(v, source, tag)
}

// Receives yields those that are posted, oldest first.
func (q *Queues[R, M]) Receives(yield func(R) bool) { q.posted.owners(yield) }

// Messages yields those that are held, oldest first.
func (q *Queues[R, M]) Messages(yield func(M) bool) { q.unexpected.owners(yield) }
