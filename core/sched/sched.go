// Package sched runs collective operations. An algorithm writes its steps into a Schedule once,
// and that serves the blocking, nonblocking and persistent call alike.
//
// Steps start in the order written. Copy, Reduce and Call act at once when their turn comes.
// Send and Receive only start, and a Fence waits for all that have started. A short receive may start as late as that.
package sched

import (
	"slices"

	"dunlin/core/check"
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/op"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

type action uint8

const (
	send action = iota
	receive
	fence
	copyData
	reduce
	call

	// The short forms of the above, which compile chooses.
	sendShort
	receiveShort
	copyBytes
	reduceShort
)

type step struct {
	action           action
	mutual           bool  // a send of a Swap
	plain            bool  // a short step's buffer is its bytes
	isFloat          bool  // of a reduceShort
	dstSide, srcSide uint8 // which of the program's buffers they lie in: see Move
	channel          uint8
	rank             int32
	bytes            int32 // in a short form
	dst, src         datatype.Buffer
	op               *op.Op
	loop             op.Loop
	call             func() error
}

// A Schedule is one rank's part in one collective operation. Reset makes it ready for steps.
type Schedule struct {
	// OnDone, if set, is told each time that a run ends.
	OnDone interface{ ScheduleDone() }
	// Check compares the operation with the other ranks'.
	Check check.Call

	engine  *p2p.Engine
	context *p2p.Context
	tags    check.Tags
	steps   []step
	state

	layout  *group.Layout
	subset  []int32 // the communicator's rank for each member
	scratch [][]byte
	kept    []any

	compiled bool
	local    bool  // see IsLocal
	combines bool  // it has a ReceiveCombined
	sided    bool  // the steps know which of the program's buffers they use
	shortage error // of scratch memory, so that it cannot run

	rewriter      Rewriter // from AllowLess
	receivesWhole bool     // in its first step
}

// Reset empties the schedule for an operation whose messages carry the given tag.
func (s *Schedule) Reset(engine *p2p.Engine, context *p2p.Context, tag int32) {
	s.Clear()
	s.engine, s.context, s.tags = engine, context, check.Tags{Send: tag, Receive: tag}
	s.layout, s.subset, s.combines, s.sided, s.rewriter, s.Check.Plan = nil, nil, false, false, nil, s
}

// SetTags replaces the tag from Reset, before the first run.
func (s *Schedule) SetTags(tags check.Tags) { s.tags = tags }

// Clear gives back the schedule's scratch memory and forgets its steps.
func (s *Schedule) Clear() {
	s.Check.Close()
	for _, block := range s.scratch {
		s.engine.Scratch.Put(block)
	}
	clear(s.scratch)
	clear(s.kept)
	s.steps, s.scratch, s.kept, s.shortage = s.steps[:0], s.scratch[:0], s.kept[:0], nil
	s.compiled, s.local = false, false
}

// add appends a step, for the caller to fill in. That is faster than copying one there.
func (s *Schedule) add(a action) *step {
	n := len(s.steps)
	if n == cap(s.steps) {
		s.steps = append(s.steps, step{})
	}
	s.steps = s.steps[:n+1]
	st := &s.steps[n]
	*st = step{}
	st.action = a
	return st
}

// Fence holds later steps back until every send and receive so far has finished.
// A schedule ends with one by itself.
func (s *Schedule) Fence() {
	if n := len(s.steps); n > 0 && s.steps[n-1].action != fence {
		s.add(fence)
	}
}

// Copy copies src to dst, whose layouts may differ.
func (s *Schedule) Copy(dst, src datatype.Buffer) {
	st := s.add(copyData)
	st.dst, st.src = dst, src
}

// Reduce sets inout to (in o inout).
func (s *Schedule) Reduce(o *op.Op, in, inout datatype.Buffer) {
	st := s.add(reduce)
	st.op, st.dst, st.src = o, inout, in
}

// Call runs f. Its error becomes the operation's, and the remaining steps still run.
// Move cannot reach the addresses that f knows, so Rearrange is for work on the program's buffers.
func (s *Schedule) Call(f func() error) { s.add(call).call = f }

// Rearrange has f copy blocks, of which dst and src are the first. f is given those as they are after any Move.
func (s *Schedule) Rearrange(dst, src datatype.Buffer, f func(dst, src datatype.Buffer)) {
	st := s.add(call)
	st.dst, st.src = dst, src
	st.call = func() error {
		running := &s.steps[s.next]
		f(running.dst, running.src)
		return nil
	}
}

// Later has write add steps at this point once the run gets here, so that they can depend on what
// has arrived. Such a schedule runs only once.
func (s *Schedule) Later(write func()) {
	s.Call(func() error {
		rest := slices.Clone(s.steps[s.next+1:])
		s.steps = s.steps[:s.next+1]
		write()
		s.requireScratch()
		s.steps = append(s.steps, rest...)
		return nil
	})
}

// Scratch returns a buffer with the count and type of like, which lasts as long as the steps do.
func (s *Schedule) Scratch(like datatype.Buffer) datatype.Buffer {
	const alignment = 16 // a user op may use aligned instructions on the elements
	offset, length := like.Span()
	skew := offset & (alignment - 1)
	if length > 0 && !like.Type.Dense() {
		length += alignment // or assign whole structs, with the padding at their ends
	}
	like.Addr = s.ScratchBytes(length+skew).Addr + uintptr(skew-offset)
	return like
}

// ScratchBytes returns a buffer of n bytes, which lasts as long as the steps do. Only the steps may
// touch it, because it has no memory behind it if there is a Shortage.
func (s *Schedule) ScratchBytes(n int64) datatype.Buffer {
	buffer := datatype.Buffer{Addr: 1, Count: max(n, 0), Type: datatype.Predefined(std.BYTE)}
	if s.shortage != nil {
		return buffer
	}
	var block []byte
	if block, s.shortage = s.engine.Scratch.TryGet(int(n)); s.shortage == nil {
		s.scratch, buffer.Addr = append(s.scratch, block), mem.Addr(block)
	}
	return buffer
}

// Table returns room for n numbers that are needed to write the steps, and lasts as long as they do.
func (s *Schedule) Table(n int) []int64 {
	const int64Size = 8
	block := s.engine.Scratch.Get(n * int64Size)
	s.scratch = append(s.scratch, block)
	return mem.Slice[int64](mem.Addr(block), n)
}

// Shortage returns mem.Exhausted if the steps lack scratch memory. Running them then ends the job.
func (s *Schedule) Shortage() error { return s.shortage }

func (s *Schedule) requireScratch() {
	if s.shortage != nil {
		panic(s.shortage)
	}
}

// Keep holds on to Go memory that the steps know only by its address.
func (s *Schedule) Keep(memory any) { s.kept = append(s.kept, memory) }
