package p2p

import (
	"dunlin/core/datatype"
	"dunlin/core/match"
	"dunlin/core/wire"
	"dunlin/fabric"
)

// An Address says where a send goes, or what a receive accepts.
type Address struct {
	Context *Context
	Channel Channel
	Rank    int32
	Tag     int32
}

// Status describes a finished operation.
type Status struct {
	Source, Tag int32
	Bytes       int64 // received
	Dropped     int64 // the part of the message that did not fit
	Cancelled   bool
}

// A Watcher learns that a request is done. It is called in the middle of progress, so it must
// leave any further traffic to a Task.
type Watcher interface{ RequestDone(r *Request) }

// A Sink takes the place of a receive's buffer. It gets the data in order, in pieces of any size, and even
// if there is too much.
type Sink interface{ Take(data []byte) }

// A Request is one send or receive. Its owner fills in the exported fields above Status, keeps it
// in place until it is done, and may then start it again.
type Request struct {
	Address
	Buffer      datatype.Buffer
	Synchronous bool
	Fresh       bool           // a send's data was just computed, so it is still in this core's cache
	Mutual      bool           // a send's receiver has data for this rank too, so waiting for it costs nothing
	Watcher     Watcher        // optional
	Sink        Sink           // of a receive; optional
	Signature   wire.Signature // of a send; optional

	Status Status

	state    state
	eager    bool   // a send that has paid credit
	id       uint32 // a send's slot in awaiting
	size     int64  // bytes to transfer
	left     int64  // of those
	cursor   datatype.Cursor
	posting  match.Entry[*Request]
	next     *Request
	prev     *Request       // in a queue, unless it is the first
	seen     wire.Signature // on the message that a receive took
	sender   fabric.Peer
	lostPeer *peer // set if it has failed
}

type state uint8

const (
	done        state = iota
	posted            // a receive in the matcher
	queued            // a send that the receiver knows nothing of
	awaiting          // a send that waits for an answer
	withdrawing       // the same, after a cancel
	moving            // past cancelling
)

// Done reports whether the request has finished, or never started.
func (r *Request) Done() bool { return r.state == done }

func (e *Engine) complete(r *Request) {
	r.state = done
	if r.Watcher != nil {
		r.Watcher.RequestDone(r)
	}
	e.notifyDone(r)
}

// A queue is a list of requests, first in, first out.
type queue struct{ first, last *Request }

func (q *queue) push(r *Request) {
	r.prev, r.next = q.last, nil
	if q.first == nil {
		q.first = r
	} else {
		q.last.next = r
	}
	q.last = r
}

func (q *queue) pop() *Request {
	r := q.first
	q.first = r.next
	return r
}

func (q *queue) remove(r *Request) {
	switch r {
	case q.first:
		q.pop()
	case q.last:
		q.last, r.prev.next = r.prev, nil
	default:
		r.prev.next, r.next.prev = r.next, r.prev
	}
}
