package ring

import (
	"sync/atomic"

	"dunlin/fabric/sys/mem"
)

// When the two ends share a cache, plain stores reach the reader twice as fast as streaming ones, which go
// through memory. When they do not, streaming is up to six times as fast. So the writer now and then times
// a load of the head, which the reader wrote last.
const (
	// StreamFrom is the least data that can gain from streaming stores.
	StreamFrom = 768
	// FarFrom is the End.Distance from which the writer streams.
	FarFrom = 2

	farthest = 2*FarFrom - 1
	// The bytes between two timings.
	whenUnsure = 4 << 10
	whenSure   = 512 << 10
)

// Far reports whether the next frame is better written with streaming stores.
func (w *Writer) Far() bool {
	if w.Position >= w.TimeAt && w.Mapped {
		far := mem.Far(w.Data - controlSize)
		limit := atomic.LoadUint64(&w.Control.Head) + w.Mask + 1
		if w.TimeAt = w.Position + whenUnsure; limit != w.Limit { // or the load found this core's own copy
			w.Limit = limit
			w.vote(far)
		}
	}
	return w.Distance >= FarFrom
}

// vote lets no single timing change a settled choice.
func (w *Writer) vote(far bool) {
	switch {
	case far && w.Distance < farthest:
		w.Distance++
	case !far && w.Distance > 0:
		w.Distance--
	default:
		w.TimeAt = w.Position + whenSure
	}
}
