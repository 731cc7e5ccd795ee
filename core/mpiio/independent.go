package mpiio

import (
	"dunlin/core/datatype"
	"dunlin/fabric/sys/mem"
)

const (
	// stageSize is how much is packed, or sieved, at a time.
	stageSize = 1 << 20
	// sievedGap is the mean gap up to which reading through it costs less than another system call.
	sievedGap = 8 << 10
)

// A mover is disk.readAt or disk.writeAt.
type mover func(p []byte, offset int64) (int64, error)

// independently moves the data without the other ranks' help.
func (a *Access) independently(then func()) {
	f := a.file
	if a.err != nil || a.region.Size() == 0 {
		then()
		return
	}
	sieve := !a.is(Write) && a.summary.Runs > 1 && a.summary.Order == datatype.Ascending && f.hints.sieve != disable
	var stage []byte
	if _, packed := a.data.Contiguous(); sieve || !packed {
		stage = f.engine.Scratch.Get(int(min(stageSize, max(a.summary.High-a.summary.Low, a.data.Size()))))
	}
	move, always := a.moveAll, f.hints.sieve == enable
	if sieve {
		move = func(stage []byte) error { return a.sieve(stage, always) }
	}
	f.ranges.acquire(a.summary, func(release func(then func())) {
		a.offload(func() error {
			return f.guard(a.summary, a.is(Write), a.atomic, func() error { return move(stage) })
		}, func() {
			if stage != nil {
				f.engine.Scratch.Put(stage)
			}
			release(then)
		})
	})
}

func (a *Access) moveAll(stage []byte) error {
	_, err := a.moveNext(a.region, stage)
	return err
}

// moveNext moves the region's next part with a system call for each run, and reports whether the file had all of it.
func (a *Access) moveNext(part datatype.Buffer, stage []byte) (whole bool, err error) {
	move := a.file.readAt
	if a.is(Write) {
		move = a.file.writeAt
	}
	if packed, ok := a.data.Contiguous(); ok {
		n, err := moveRuns(part, packed[a.moved:], move)
		a.moved += n
		return n == part.Size(), err
	}
	var cursor datatype.Cursor
	cursor.Reset(a.data)
	cursor.SetPosition(a.moved)
	for done := int64(0); done < part.Size(); done += int64(len(stage)) {
		packed := stage[:min(int64(len(stage)), part.Size()-done)]
		if a.is(Write) {
			cursor.Pack(packed)
		}
		n, err := moveRuns(part.Part(done, int64(len(packed))), packed, move)
		if a.moved += n; !a.is(Write) {
			cursor.Unpack(packed[:n])
		}
		if n < int64(len(packed)) {
			return false, err
		}
	}
	return true, nil
}

// moveRuns joins the runs that touch, and stops at the first that falls short.
func moveRuns(region datatype.Buffer, packed []byte, move mover) (done int64, err error) {
	var start, length int64
	flush := func() bool {
		var n int64
		n, err = move(packed[done:done+length], start)
		done += n
		return n == length
	}
	for addr, n := range region.Runs {
		if int64(addr) != start+length {
			if !flush() {
				return done, err
			}
			start, length = int64(addr), 0
		}
		length += n
	}
	flush()
	return done, err
}

// sieve reads a stage of the file at a time, holes and all, wherever the runs lie close together.
func (a *Access) sieve(stage []byte, always bool) (err error) {
	for whole := true; whole && a.moved < a.region.Size(); {
		start := a.region.AddrOf(a.moved)
		part := a.region.Part(a.moved, a.region.BytesBefore(start+uintptr(len(stage)))-a.moved)
		summary := part.RunSummary()
		span := summary.High - summary.Low
		if summary.Runs == 1 || !always && span-part.Size() > summary.Runs*sievedGap {
			whole, err = a.moveNext(part, stage)
			continue
		}
		var got int64
		got, err = a.file.readAt(stage[:span], summary.Low)
		n := part.BytesBefore(start + uintptr(got))
		part.Addr += mem.Addr(stage) - start
		datatype.Copy(a.data.Part(a.moved, n), part)
		a.moved, whole = a.moved+n, got == span
	}
	return err
}
