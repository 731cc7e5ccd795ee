package p2p

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStoresFollowTheCheaperKind(t *testing.T) {
	var chooser storeChooser
	streamedOf := func(pieces int, plainCost float64) (streamed int) {
		for range pieces {
			streaming, timed := chooser.next(16 << 10)
			cost := plainCost
			if streaming {
				streamed, cost = streamed+1, 1
			}
			if timed {
				chooser.report(cost)
			}
		}
		return streamed
	}
	for range 3 {
		streamedOf(20000, 0.7)
		require.Less(t, streamedOf(10000, 0.7), 200)
		streamedOf(20000, 3)
		require.Greater(t, streamedOf(10000, 3), 9700)
	}
}
