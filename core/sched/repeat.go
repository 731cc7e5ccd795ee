package sched

import (
	"slices"

	"dunlin/core/datatype"
)

// A schedule can serve a later call with the same arguments, even if the program's two buffers are elsewhere.

// A Region is the memory that one of the program's buffers lies in. The zero one is empty.
type Region struct{ Low, High uintptr }

// RegionOf returns the region of n blocks in a row, of which b is the first.
func RegionOf(b datatype.Buffer, n int) Region {
	b.Count *= int64(n)
	offset, length := b.Span()
	if length == 0 {
		return Region{}
	}
	return Region{b.Addr + uintptr(offset), b.Addr + uintptr(offset+length)}
}

// Empty reports whether r has no memory.
func (r Region) Empty() bool { return r.Low == r.High }

// Join returns the least region that holds both.
func (r Region) Join(other Region) Region {
	switch {
	case r.Empty():
		return other
	case other.Empty():
		return r
	}
	return Region{min(r.Low, other.Low), max(r.High, other.High)}
}

// Overlaps reports whether two regions share memory.
func (r Region) Overlaps(other Region) bool { return r.Low < other.High && other.Low < r.High }

// Moved returns the region so many bytes further on.
func (r Region) Moved(by uintptr) Region {
	if r.Empty() {
		return r
	}
	return Region{r.Low + by, r.High + by}
}

func (r Region) holds(at uintptr) bool { return at-r.Low < r.High-r.Low }

// Trim reports whether a schedule that has not started is small enough to keep. If so, it gives up the
// memory that larger ones have left in it.
func (s *Schedule) Trim() bool {
	const mostSteps, mostScratch = 128, 16 << 10
	scratch := 0
	for _, block := range s.scratch {
		scratch += len(block)
	}
	if len(s.steps) > mostSteps || scratch > mostScratch || s.shortage != nil {
		return false
	}
	if cap(s.steps) > 2*mostSteps {
		s.steps, s.requests = slices.Clone(s.steps), nil
	}
	return true
}

// Repeatable reports whether the last run has left the steps as they were written, and found no fault in them.
// Enter or Keep of its communicator then makes it a new call.
func (s *Schedule) Repeatable() bool {
	return s.err == nil && (s.rewriter == nil || s.Check.AllowsLess())
}

// Move makes the steps follow the program's buffers, of which only the first lay in the given region.
func (s *Schedule) Move(first Region, firstBy, secondBy uintptr) {
	if !s.sided {
		s.findSides(first)
	}
	by := [4]uintptr{0, firstBy, secondBy}
	for i := range s.steps {
		st := &s.steps[i]
		st.dst.Addr += by[st.dstSide%4]
		st.src.Addr += by[st.srcSide%4]
	}
}

func (s *Schedule) findSides(first Region) {
	side := func(b datatype.Buffer) uint8 {
		switch {
		case b.Size() == 0 || s.isScratch(firstByte(b)):
			return 0
		case first.holds(firstByte(b)):
			return 1
		}
		return 2
	}
	for i := range s.steps {
		st := &s.steps[i]
		st.dstSide, st.srcSide = side(st.dst), side(st.src)
	}
	s.sided = true
}
