package p2p_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
)

// Without a backlog, all the frames of every send have been counted.
func TestBacklogCoversTheMiddleOfAMessage(t *testing.T) {
	onPairs(t, 100*p2p.EagerLimit, func(n *network) {
		var last *transfer
		for range 16 {
			n.send(0, p2p.EagerLimit, false)
			last = n.receive(0, p2p.EagerLimit)
		}
		stated := map[uint32]bool{}
		for !last.Done() {
			if to := n.ranks[0].Counts(1); !to.Backlog {
				stated[to.Sent] = true
			}
			n.ranks[0].Progress()
			for n.ranks[1].Progress() && !last.Done() {
				require.False(t, stated[n.ranks[1].Counts(0).Handled])
			}
		}
	})
}
