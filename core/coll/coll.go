// Package coll writes collective operations into schedules. A file named after a collective
// chooses among the algorithms, which are in the alg_ files, and the hosts_ files for ranks on
// several hosts.
//
// Arguments are already checked, and a buffer that is not significant on a rank is the zero Buffer.
// A call is in place when the send buffer equals the receive buffer, or this rank's block of it.
// Block i of a block argument b is b.Slice(i*b.Count, b.Count).
// No operation leaves a message in flight, so later steps may use its results.
//
// Ranks may describe the same data with different types, so every choice that they must share
// depends only on bytes and the ranks' layout. Nothing depends on the order in which messages
// arrive, so a reduction gives the same bits every time. Writing a schedule reads no user data.
package coll

import (
	"dunlin/core/datatype"
	"dunlin/core/sched"
)

type buffer = datatype.Buffer

const (
	// fewRanks is the most ranks for which a message to each costs less than another round.
	fewRanks = 8
	// window is the most peers that a rank has requests in flight with, where it can choose.
	window = 16
	// noRank is for an argument that may name a rank.
	noRank = -1
)

// radixFor returns the fan-out for messages whose cost is mostly latency.
func radixFor(ranks int) int {
	if ranks <= fewRanks {
		return fewRanks
	}
	return 4
}

// wrap brings a rank that is less than one turn out of range back into it.
func wrap(rank, size int) int {
	switch {
	case rank < 0:
		return rank + size
	case rank >= size:
		return rank - size
	}
	return rank
}

// sendIfAny and receiveIfAny leave out empty messages, which both ends know to be empty.
func sendIfAny(t sched.Team, b buffer, to int) {
	if b.Size() > 0 {
		t.Send(b, to)
	}
}

func receiveIfAny(t sched.Team, b buffer, from int) {
	if b.Size() > 0 {
		t.Receive(b, from)
	}
}

// move copies src to dst, unless it is there already.
func move(t sched.Team, dst, src buffer) {
	if dst != src && src.Size() > 0 {
		t.Copy(dst, src)
	}
}

// blocks gives the buffer that goes to or comes from each rank.
type blocks func(rank int) buffer

func consecutive(block buffer) blocks {
	return func(rank int) buffer { return block.Slice(int64(rank)*block.Count, block.Count) }
}

func listed(list []buffer) blocks { return func(rank int) buffer { return list[rank] } }

func repeated(b buffer) blocks { return func(int) buffer { return b } }

// scratchBlocks returns the first of n packed blocks.
func scratchBlocks(t sched.Team, n int, bytes int64) buffer {
	return t.ScratchBytes(int64(n)*bytes).Slice(0, bytes)
}

// run returns n consecutive blocks, from the given one on, as one buffer.
func run(block buffer, first, n int) buffer {
	return block.Slice(int64(first)*block.Count, int64(n)*block.Count)
}
