package mpiio

import (
	"slices"

	"dunlin/core/datatype"
	"dunlin/fabric/sys/fifo"
)

// rangeLocks are the coordinator's own, for atomic mode. A file system's may be missing, or may succeed and yet
// exclude nothing on other hosts.
type rangeLocks struct {
	service
	needed  bool
	waiting fifo.Queue[func()] // this rank's accesses, of which only the first has or wants a range
	queue   []*rangeLock       // on the coordinator, in the order of asking
}

type rangeLock struct {
	rank      int32
	low, high int64
	grant     func(int64) // nil once it is held
}

// A releaser gives a range back, and then calls then.
type releaser = func(then func())

// acquire calls held once no other rank's access overlaps the range from c.Low to c.High.
func (r *rangeLocks) acquire(c datatype.RunSummary, held func(release releaser)) {
	if !r.needed {
		held(func(then func()) { then() })
		return
	}
	ask := func() { r.call(query{c.Low, c.High}, func(int64) { held(r.release) }) }
	if r.waiting.Push(ask); r.waiting.Len() == 1 {
		ask()
	}
}

// release waits for an answer, so that nothing is on its way when the file is closed.
func (r *rangeLocks) release(then func()) {
	r.call(query{}, func(int64) {
		if r.waiting.Pop(); r.waiting.Len() > 0 {
			(*r.waiting.Front())()
		}
		then()
	})
}

// serve takes an empty range for a release. A range waits for all before it that it overlaps, so none starves.
func (r *rangeLocks) serve(rank int32, q query, answer func(int64)) {
	var answers []func(int64) // they come last, since the coordinator's own may ask again
	if q == (query{}) {
		r.queue = slices.DeleteFunc(r.queue, func(l *rangeLock) bool { return l.rank == rank })
		answers = append(answers, answer)
	} else {
		r.queue = append(r.queue, &rangeLock{rank, q[0], q[1], answer})
	}
	for i, l := range r.queue {
		if l.grant != nil && !slices.ContainsFunc(r.queue[:i], func(k *rangeLock) bool { return k.low < l.high && l.low < k.high }) {
			answers, l.grant = append(answers, l.grant), nil
		}
	}
	for _, answer := range answers {
		answer(0)
	}
}

// withRange runs work on this thread, without the engine's lock, while no other rank's access overlaps the range.
func (f *File) withRange(c datatype.RunSummary, work func()) {
	var release func(then func())
	f.ranges.acquire(c, func(r func(then func())) {
		release = r
		f.engine.Notify()
	})
	f.engine.Wait(func() bool { return release != nil })
	f.outside(work)
	released := false
	release(func() { released = true })
	f.engine.Wait(func() bool { return released })
}
