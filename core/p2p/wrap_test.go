package p2p_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestContextIDsOutlastTheirGenerations(t *testing.T) {
	engine, seen := newNetwork(t, 1, 0, ampleCredit).ranks[0], map[uint32]bool{}
	churn := func(count int) {
		for range count {
			c, err := engine.NewContext()
			require.NoError(t, err)
			require.False(t, seen[c.ID], "a late message for an earlier communicator would reach this one")
			seen[c.ID] = true
			engine.Release(c)
		}
	}
	churn(2000)
	engine.SpendContextSlots()
	clear(seen)
	churn(2000)
}

func TestFrameCountsAgreeAcrossTheirWrap(t *testing.T) {
	for _, start := range []uint32{math.MaxInt32 - 3, math.MaxUint32 - 3} {
		n := newNetwork(t, 2, 1, ampleCredit)
		n.ranks[0].SetFrameCounts(1, start, 0)
		n.ranks[1].SetFrameCounts(0, 0, start)
		agree := func() bool {
			to := n.ranks[0].Counts(1)
			return !to.Backlog && to.Sent == n.ranks[1].Counts(0).Handled
		}
		for range 8 {
			send, receive := n.send(0, 1, false), n.receive(0, 1)
			require.False(t, agree())
			n.settle()
			require.True(t, agree())
			n.requireDelivered(send, receive)
		}
	}
}
