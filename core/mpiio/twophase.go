package mpiio

import (
	"math"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/sched"
	"dunlin/fabric/sys/mem"
)

// A twoPhase moves a collective access's data by way of aggregators. The file is cut into windows, which
// are dealt to them in turn, and a round serves one window on each. A rank describes its piece of a window
// by its datatype's loops, so the data goes straight between the rank's buffer and its place in the window.
type twoPhase struct {
	*Access
	aggregators []int
	window      int64

	taken   int64 // the bytes of the region that rounds have taken
	ended   bool  // a read has met the file's end
	headers struct{ out, in []roundHeader }

	pieces []piece // this rank's, in the round's windows
	// On an aggregator:
	gathered  []piece // all ranks' in its window
	low, high int64   // the offsets that they span
	buffer    []byte  // which starts at low
	covered   coverage
}

// A piece is one rank's data in one window.
type piece struct {
	rank  int // at the other end
	data  datatype.Buffer
	wire  []byte   // where it lies in the file
	found [1]int64 // the bytes that a read has found there
}

// A roundHeader goes from every rank to every rank at the start of a round.
type roundHeader struct {
	wire int64 // the length of a piece's description, or 0 for no piece
	next int64 // the sender's first offset after this round, so that rounds skip what nobody wants
}

// What stands in for a header's next offset: the rank has failed, or has no more data.
const (
	nextFailed = -1
	nextNone   = math.MaxInt64
)

func newTwoPhase(a *Access, aggregators []int, window int64) *twoPhase {
	p := &twoPhase{Access: a, aggregators: aggregators, window: window}
	p.headers.out, p.headers.in = make([]roundHeader, a.file.Comm.Size()), make([]roundHeader, a.file.Comm.Size())
	return p
}

// round serves the windows from the one that holds an offset.
func (p *twoPhase) round(offset int64) {
	if offset == nextNone {
		p.finish()
		return
	}
	p.cutPieces(offset / p.window)
	p.exchange(func(t sched.Team) {
		out, in := comm.Data(t.Schedule, p.headers.out), comm.Data(t.Schedule, p.headers.in)
		block := out.Count / int64(t.Size)
		coll.Alltoall(t, out.Slice(0, block), in.Slice(0, block))
	}, func() {
		next := int64(nextNone)
		for _, n := range p.headers.in {
			next = min(next, n.next)
		}
		then, serve := func() { p.round(next) }, p.read
		if p.is(Write) {
			serve = p.write
		}
		if next == nextFailed {
			p.finish()
		} else {
			p.exchange(p.describe, func() { serve(then) })
		}
	})
}

func (p *twoPhase) finish() {
	if p.buffer != nil {
		p.file.engine.Scratch.Put(p.buffer)
	}
	p.endCollective()
}

func (p *twoPhase) nextOffset() int64 {
	switch {
	case p.err != nil:
		return nextFailed
	case p.ended || p.taken == p.region.Size():
		return nextNone
	}
	return int64(p.region.AddrOf(p.taken))
}

// cutPieces cuts this rank's pieces of the windows from the given one on, and writes its headers.
func (p *twoPhase) cutPieces(firstWindow int64) {
	count := int64(len(p.aggregators))
	p.pieces = p.pieces[:0]
	next := p.nextOffset()
	for ; next != nextFailed && next != nextNone && next/p.window < firstWindow+count; next = p.nextOffset() {
		window := next / p.window
		n := p.region.BytesBefore(uintptr((window+1)*p.window)) - p.taken
		p.pieces = append(p.pieces, piece{rank: p.aggregators[window%count], data: p.data.Part(p.taken, n), wire: p.region.Part(p.taken, n).AppendTo(nil)})
		p.taken += n
	}
	for rank := range p.headers.out {
		p.headers.out[rank] = roundHeader{next: next}
	}
	for _, piece := range p.pieces {
		p.headers.out[piece.rank].wire = int64(len(piece.wire))
	}
}

// describe tells the aggregators where the pieces lie.
func (p *twoPhase) describe(t sched.Team) {
	p.gathered = p.gathered[:0]
	for rank, n := range p.headers.in {
		if n.wire > 0 {
			in := piece{rank: rank, wire: make([]byte, n.wire)}
			p.gathered = append(p.gathered, in)
			t.Receive(datatype.Bytes(in.wire), rank)
		}
	}
	for _, piece := range p.pieces {
		t.Send(datatype.Bytes(piece.wire), piece.rank)
	}
	t.Fence()
	t.Later(p.placeGathered)
}

// placeGathered gives each gathered piece its place in the buffer.
func (p *twoPhase) placeGathered() {
	if len(p.gathered) == 0 {
		return
	}
	if p.buffer == nil {
		p.buffer = p.file.engine.Scratch.Get(int(p.window))
	}
	p.low, p.high = math.MaxInt64, 0
	for i := range p.gathered {
		region := (&datatype.Reader{Rest: p.gathered[i].wire}).Buffer()
		offset, length := region.Span()
		offset += int64(region.Addr)
		p.gathered[i].data, p.low, p.high = region, min(p.low, offset), max(p.high, offset+length)
	}
	for i := range p.gathered {
		p.gathered[i].data.Addr += mem.Addr(p.buffer) - uintptr(p.low)
	}
}

// onAggregator runs work on the window, if this rank has gathered any pieces.
func (p *twoPhase) onAggregator(work func() error, then func()) {
	if len(p.gathered) == 0 {
		then()
		return
	}
	p.offload(work, then)
}

// own returns this rank's piece in its own window.
func (p *twoPhase) own(rank int) *piece {
	for i := range p.pieces {
		if p.pieces[i].rank == rank {
			return &p.pieces[i]
		}
	}
	return nil
}

func (p *twoPhase) write(then func()) {
	p.moved = p.taken
	p.exchange(func(t sched.Team) {
		var ownPlace datatype.Buffer
		for _, in := range p.gathered {
			if in.rank == t.Rank {
				ownPlace = in.data
			} else {
				t.Receive(in.data, in.rank)
			}
		}
		for _, piece := range p.pieces {
			if piece.rank != t.Rank {
				t.Send(piece.data, piece.rank)
			}
		}
		if own := p.own(t.Rank); own != nil {
			t.Copy(ownPlace, own.data)
		}
	}, func() { p.onAggregator(p.store, then) })
}

// store writes the bytes that some piece has filled, and no others.
func (p *twoPhase) store() error {
	p.covered.reset(p.high - p.low)
	base := mem.Addr(p.buffer)
	for _, in := range p.gathered {
		in.data.Runs(func(addr uintptr, n int64) bool {
			p.covered.add(uint64(addr-base), uint64(n))
			return true
		})
	}
	summary := datatype.RunSummary{Low: p.low, High: p.high}
	for range p.covered.runs {
		summary.Runs++
	}
	return p.file.guard(summary, true, false, func() error {
		for from, to := range p.covered.runs {
			if _, err := p.file.writeAt(p.buffer[from:to], p.low+from); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *twoPhase) read(then func()) {
	var got int64
	p.onAggregator(func() error {
		return p.file.guard(datatype.RunSummary{Low: p.low, High: p.high}, false, false, func() (err error) {
			got, err = p.file.readAt(p.buffer[:p.high-p.low], p.low)
			return err
		})
	}, func() {
		p.exchange(func(t sched.Team) { p.scatter(t, got) }, func() {
			for _, piece := range p.pieces {
				if !p.ended {
					p.moved, p.ended = p.moved+piece.found[0], piece.found[0] < piece.data.Size()
				}
			}
			then()
		})
	})
}

// scatter sends each rank its share of the bytes that were read, and how many those are.
func (p *twoPhase) scatter(t sched.Team, got int64) {
	for i := range p.pieces {
		if piece := &p.pieces[i]; piece.rank != t.Rank {
			t.Receive(comm.Data(t.Schedule, piece.found[:]), piece.rank)
			t.Receive(piece.data, piece.rank)
		}
	}
	for i := range p.gathered {
		in := &p.gathered[i]
		if got < p.high-p.low {
			in.data = in.data.Part(0, in.data.BytesBefore(mem.Addr(p.buffer)+uintptr(got)))
		}
		if in.found[0] = in.data.Size(); in.rank == t.Rank {
			own := p.own(t.Rank)
			own.found = in.found
			t.Copy(own.data, in.data)
		} else {
			t.Send(comm.Data(t.Schedule, in.found[:]), in.rank)
			t.Send(in.data, in.rank)
		}
	}
}
