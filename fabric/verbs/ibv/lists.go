package ibv

import "dunlin/fabric/sys/mem"

// ListLength is the most requests that go to the driver in one call.
const ListLength = 64

// Sends gathers requests for one queue pair. It must be in the heap, where nothing moves.
type Sends struct {
	count    int
	requests [ListLength]Send
	spans    [ListLength]Span
}

// Len returns the number of requests that wait for Post.
func (l *Sends) Len() int { return l.count }

// Add returns a blank request for data, which may be empty.
func (l *Sends) Add(data Span) *Send {
	request := &l.requests[l.count]
	*request = Send{spans: mem.Addr(l.spans[l.count:])}
	if data.Length > 0 { // to some devices, a span of 0 bytes has 2 GiB
		l.spans[l.count], request.spanCount = data, 1
	}
	if l.count > 0 {
		l.requests[l.count-1].next = mem.Addr(l.requests[l.count:])
	}
	l.count++
	return request
}

// Post hands over the requests, and empties the list.
func (l *Sends) Post(qp *QP) error {
	if l.count == 0 {
		return nil
	}
	l.count = 0
	return post("ibv_post_send", mem.At[context](qp.context).postSend, mem.StaticAddr(qp), mem.Addr(l.requests[:]))
}

// Receives gathers buffers for one receive queue. It must be in the heap.
type Receives struct {
	count    int
	requests [ListLength]receive
	spans    [ListLength]Span
}

// Len returns the number of buffers that wait to be posted.
func (l *Receives) Len() int { return l.count }

// Add appends a buffer, whose completion will have the id.
func (l *Receives) Add(id uint64, room Span) {
	l.spans[l.count] = room
	l.requests[l.count] = receive{id: id, spans: mem.Addr(l.spans[l.count:]), spanCount: 1}
	if l.count > 0 {
		l.requests[l.count-1].next = mem.Addr(l.requests[l.count:])
	}
	l.count++
}

// Post gives the buffers to a queue pair, and empties the list.
func (l *Receives) Post(qp *QP) error {
	return l.post("ibv_post_recv", mem.At[context](qp.context).postReceive, mem.StaticAddr(qp))
}

// Share gives them to a shared queue.
func (l *Receives) Share(srq *SRQ) error {
	return l.post("ibv_post_srq_recv", mem.At[context](srq.context).postShared, mem.StaticAddr(srq))
}

func (l *Receives) post(name string, entry, queue uintptr) error {
	if l.count == 0 {
		return nil
	}
	l.count = 0
	return post(name, entry, queue, mem.Addr(l.requests[:]))
}
