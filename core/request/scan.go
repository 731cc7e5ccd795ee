package request

import (
	"dunlin/core/p2p"
)

func (s *scan) needsAll(n *p2p.Needs) {
	for _, r := range s.requests {
		r.needs(n)
	}
}

func (s *scan) needsAny(n *p2p.Needs) {
	n.Any = true
	s.needsAll(n)
}

// This file keeps the cost of completing many requests in proportion to their number.

// longArray is the number of requests that cost about as much to look through as a poll does.
const longArray = 64

// A scan follows an array of requests through one call, without looking at all of them after each poll.
type scan struct {
	pool     *Pool
	requests []*Request

	looked bool
	ends   uint64     // the pool's awaitedEnds at the last look
	silent []*Request // the part of the array with those that do not say when they end
}

// allSettled drops the requests that it has seen settled.
func (s *scan) allSettled() bool {
	n := 0
	for n < len(s.requests) && s.requests[n].settled() {
		n++
	}
	s.requests = s.requests[n:]
	s.pool.looks += n
	return len(s.requests) == 0
}

// firstFinished returns the index of a finished request, or else -1 and whether any is pending.
func firstFinished(requests []*Request) (index int, pending bool) {
	for i, r := range requests {
		if r.Active() {
			if r.done() {
				return i, true
			}
			pending = true
		}
	}
	return -1, pending
}

// anyFinished is for a short array. It is also true if none is pending.
func anyFinished(requests []*Request) bool {
	index, pending := firstFinished(requests)
	return index >= 0 || !pending
}

// anyFinished is also true if none is pending.
func (s *scan) anyFinished() bool {
	part := s.silent
	whole := !s.looked || s.ends != s.pool.awaitedEnds
	if whole {
		part = s.requests
	}
	pending, first, last := false, len(part), 0
	for i, r := range part {
		switch s.pool.looks++; {
		case !r.Active():
			continue
		case r.done():
			s.looked = false
			return true
		case !r.notifies:
			first, last = min(first, i), i+1
		default:
			r.awaited = true
			r.listen()
		}
		pending = true
	}
	if whole {
		s.looked, s.ends, s.silent = pending, s.pool.awaitedEnds, part[min(first, last):last]
	}
	return !s.looked
}

// catchUp takes in what has arrived, for about as long as a look through the array takes. Otherwise a
// loop of calls would look through it for every few messages.
func (p *Pool) catchUp(requests []*Request) {
	for polls := len(requests) / longArray; polls > 0 && p.inst.Engine.Progress(); {
		polls--
	}
}

func (p *Pool) testAll(requests []*Request) bool {
	if len(requests) >= longArray {
		p.catchUp(requests)
	}
	rest := scan{pool: p, requests: requests}
	for !rest.allSettled() {
		if p.inst.Engine.Idle() {
			return false
		}
		if r := rest.requests[0]; r.transfer == nil || !p.inst.Engine.TryFinish(r.transfer) {
			return p.inst.Engine.Test(rest.allSettled)
		}
	}
	p.passOver()
	return true
}

func (p *Pool) awaitAll(requests []*Request) {
	for i, r := range requests {
		if r == nil || r.transfer != nil && r.transfer.Done() { // settled, without a call
			continue
		}
		if !r.settled() && !r.spin() {
			rest := scan{pool: p, requests: requests[i:]}
			p.looks += i
			p.inst.Engine.WaitFor(rest.allSettled, rest.needsAll)
			return
		}
	}
	p.looks += len(requests)
	p.inst.Engine.Flush(false)
}

func (p *Pool) testAny(requests []*Request) bool {
	if len(requests) <= longArray {
		if anyFinished(requests) {
			p.passOver()
			return true
		}
		if p.inst.Engine.Idle() {
			return false
		}
		if p.inst.Engine.Step(false) && anyFinished(requests) {
			return true
		}
	}
	return p.testSome(requests)
}

// testSome is a testAny that polls first, or one request that is already done would hide the others.
func (p *Pool) testSome(requests []*Request) bool {
	if len(requests) <= longArray {
		if p.inst.Engine.Idle() {
			return anyFinished(requests)
		}
		return p.inst.Engine.Test(func() bool { return anyFinished(requests) })
	}
	p.catchUp(requests)
	s := scan{pool: p, requests: requests}
	return p.inst.Engine.Test(s.anyFinished)
}

func (p *Pool) awaitAny(requests []*Request) {
	const mostSteps = 4 // frames, which may each end some other request
	for steps := 0; len(requests) <= longArray; steps++ {
		if anyFinished(requests) {
			p.inst.Engine.Flush(false)
			return
		}
		if steps == mostSteps || !p.inst.Engine.Step(true) {
			break
		}
	}
	p.catchUp(requests)
	s := scan{pool: p, requests: requests}
	p.inst.Engine.WaitFor(s.anyFinished, s.needsAny)
}

// A Chooser finds a finished request in a long array, for MPI_Waitany and MPI_Testany. It goes on from
// where it last found one, so a loop of such calls does not keep passing over the same requests.
type Chooser struct{ next int }

// Choose returns one of n requests with its index, or 0 and nil to leave the choice to the call.
// It stops at a handle that is not valid, which may lie past the array's true end.
func (c *Chooser) Choose(n int, at func(index int) (r *Request, valid bool)) (index int, finished *Request) {
	if n <= longArray {
		return 0, nil
	}
	for range n {
		if index = c.next; index >= n {
			index = 0
		}
		r, valid := at(index)
		if !valid {
			c.next = 0
			break
		}
		if c.next = index + 1; r.finished() {
			return index, r
		}
	}
	return 0, nil
}
