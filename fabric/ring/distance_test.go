package ring

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneTimingChangesNoSettledChoice(t *testing.T) {
	var w Writer
	for _, far := range []bool{true, false, true} {
		for range farthest + 1 {
			w.TimeAt = 0
			w.vote(far)
		}
		require.EqualValues(t, whenSure, w.TimeAt)
		w.vote(!far)
		require.Equal(t, far, w.Distance >= FarFrom)
	}
}

// A head that has not moved is in the writer's own cache, however far the reader is.
func TestIdleReaderIsNotTimed(t *testing.T) {
	q := newRing(t, 32*Line, 0)
	q.w.Mapped, q.w.Distance = true, farthest
	for range 2 * farthest {
		q.w.TimeAt = 0
		require.True(t, q.w.Far())
	}
}
