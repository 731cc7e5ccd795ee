package core

// This file keeps the cost of completing many requests in proportion to their number.

// longArray is the number of requests that cost about as much to look through as a poll does.
const longArray = 64

// A scan follows an array of requests through one call, without looking at all of them after each poll.
type scan struct {
	process  *Process
	requests []*Request

	looked bool
	ends   uint64     // the process's awaitedEnds at the last look
	silent []*Request // the part of the array with those that do not say when they end
}

// allSettled drops the requests that it has seen settled.
func (s *scan) allSettled() bool {
	n := 0
	for n < len(s.requests) && s.requests[n].settled() {
		n++
	}
	s.requests = s.requests[n:]
	s.process.looks += n
	return len(s.requests) == 0
}

// firstFinished returns the index of a finished request, or else -1 and whether any is pending.
func firstFinished(requests []*Request) (index int, pending bool) {
	for i, r := range requests {
		if r.pending() {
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
	whole := !s.looked || s.ends != s.process.awaitedEnds
	if whole {
		part = s.requests
	}
	pending, first, last := false, len(part), 0
	for i, r := range part {
		switch s.process.looks++; {
		case !r.pending():
			continue
		case r.done():
			s.looked = false
			return true
		case r.operation == delegated || r.operation == filing:
			first, last = min(first, i), i+1
		default:
			r.awaited, r.transfer.Watcher = true, r
		}
		pending = true
	}
	if whole {
		s.looked, s.ends, s.silent = pending, s.process.awaitedEnds, part[min(first, last):last]
	}
	return !s.looked
}

// catchUp takes in what has arrived, for about as long as a look through the array takes. Otherwise a
// loop of calls would look through it for every few messages.
func (p *Process) catchUp(requests []*Request) {
	for polls := len(requests) / longArray; polls > 0 && p.engine.Progress(); {
		polls--
	}
}

func (p *Process) testAll(requests []*Request) bool {
	if len(requests) >= longArray {
		p.catchUp(requests)
	}
	rest := scan{process: p, requests: requests}
	for !rest.allSettled() {
		if p.engine.Idle() {
			return false
		}
		if r := rest.requests[0]; !r.single() || !p.engine.TryFinish(&r.transfer) {
			return p.engine.Test(rest.allSettled)
		}
	}
	p.passOver()
	return true
}

func (p *Process) awaitAll(requests []*Request) {
	for i, r := range requests {
		if r == nil || r.single() && r.transfer.Done() { // settled, without a call
			continue
		}
		if !r.settled() && !p.finishSoon(r) {
			rest := scan{process: p, requests: requests[i:]}
			p.looks += i
			p.engine.WaitFor(rest.allSettled, rest.needsAll)
			return
		}
	}
	p.looks += len(requests)
	p.engine.Flush(false)
}

func (p *Process) testAny(requests []*Request) bool {
	if len(requests) <= longArray {
		if anyFinished(requests) {
			p.passOver()
			return true
		}
		if p.engine.Idle() {
			return false
		}
		if p.engine.Step(false) && anyFinished(requests) {
			return true
		}
	}
	return p.testSome(requests)
}

// testSome is a testAny that polls first, or one request that is already done would hide the others.
func (p *Process) testSome(requests []*Request) bool {
	if len(requests) <= longArray {
		if p.engine.Idle() {
			return anyFinished(requests)
		}
		return p.engine.Test(func() bool { return anyFinished(requests) })
	}
	p.catchUp(requests)
	s := scan{process: p, requests: requests}
	return p.engine.Test(s.anyFinished)
}

func (p *Process) awaitAny(requests []*Request) {
	const mostSteps = 4 // frames, which may each end some other request
	for steps := 0; len(requests) <= longArray; steps++ {
		if anyFinished(requests) {
			p.engine.Flush(false)
			return
		}
		if steps == mostSteps || !p.engine.Step(true) {
			break
		}
	}
	p.catchUp(requests)
	s := scan{process: p, requests: requests}
	p.engine.WaitFor(s.anyFinished, s.needsAny)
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
