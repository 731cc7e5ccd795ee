package rma

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func (w *Window) request(c *control, m mode) ticket {
	return ticket{Window: w, control: c, mode: m, before: c.request(m)}
}

// The counts of writers and of readers each cross their wrap, alone and together.
func nearWraps(t *testing.T, test func(t *testing.T, w *Window, c *control)) {
	for _, writers := range []uint64{5, math.MaxUint32 - 2, math.MaxUint32 - 1, math.MaxUint32} {
		for _, readers := range []uint64{0, 5, math.MaxUint32 - 1, math.MaxUint32} {
			c := new(control)
			c.requests.Store(writers*oneWriter + readers*oneReader)
			c.completions.Store(c.requests.Load())
			test(t, new(Window), c)
		}
	}
}

func TestLocksAreGrantedInOrderAcrossTheWrap(t *testing.T) {
	nearWraps(t, func(t *testing.T, w *Window, c *control) {
		holds := []mode{shared, exclusive, shared, shared, exclusive, exclusive, shared}
		var queue []ticket
		for _, m := range holds {
			queue = append(queue, w.request(c, m))
		}
		for first := range queue {
			want := true
			for i := first; i < len(queue); i++ {
				want = want && (i == first || holds[first] == shared && holds[i] == shared)
				require.Equal(t, want, queue[i].reached(), "turn %d, with %d done, from %#x", i, first, queue[0].before)
			}
			w.release(c, holds[first])
		}
	})
}

func TestAReaderPassesOnlyAWriterThatWaits(t *testing.T) {
	nearWraps(t, func(t *testing.T, w *Window, c *control) {
		longAgo := c.requests.Load() + oneWriter - 1<<32
		holder, reader := w.request(c, exclusive), w.request(c, shared)
		require.True(t, holder.granted())
		require.False(t, reader.isWaiting(c.afterFirstWriter.Load(), c.completions.Load()), "from %#x", holder.before)
		require.False(t, reader.isWaiting(longAgo, c.completions.Load()), "from %#x", holder.before)

		w.release(c, exclusive)
		writer, passer := w.request(c, exclusive), w.request(c, shared)
		require.False(t, writer.granted())
		require.True(t, passer.isWaiting(c.afterFirstWriter.Load(), c.completions.Load()), "from %#x", holder.before)
	})
}
