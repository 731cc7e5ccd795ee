package p2p_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
)

// Statements are made at different times, and two that agree prove that nothing is on its way.
func TestCountsNeverAgreeInTheMiddleOfAMessage(t *testing.T) {
	onPairs(t, 100*p2p.EagerLimit, func(n *network) {
		var last *transfer
		for range 16 {
			n.send(0, p2p.EagerLimit, false)
			last = n.receive(0, p2p.EagerLimit)
		}
		stated := map[uint32]bool{}
		for !last.Done() {
			stated[n.ranks[0].Counts().Sent[1]] = true
			n.ranks[0].Progress()
			for n.ranks[1].Progress() && !last.Done() {
				require.False(t, stated[n.ranks[1].Counts().Handled[0]])
			}
		}
	})
}
