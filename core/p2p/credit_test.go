package p2p_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
)

// In a job of thousands, every rank sends to rank 0 before it receives anything.
func TestBudgetIsSharedInALargeJob(t *testing.T) {
	const size, senders, budget = 2048, 400, 8 << 20
	n := newNetwork(t, size, 2, budget)
	n.ranks = n.ranks[:senders+1] // the rest stay silent
	fromAll := func(tag int32, bytes int) (sends []*transfer) {
		for rank := 1; rank <= senders; rank++ {
			send := n.newSend(n.address(rank, 0, tag), bytes, false)
			n.ranks[rank].Send(&send.Request)
			sends = append(sends, send)
		}
		return sends
	}
	completed := func(sends []*transfer) (count int) {
		for _, send := range sends {
			if send.Done() {
				count++
			}
		}
		return count
	}
	receive := func(sends []*transfer) {
		var receives []*transfer
		for _, send := range sends {
			r := newTransfer(n.address(0, int(send.Context.Rank), send.Tag), len(send.data))
			n.ranks[0].Receive(&r.Request)
			receives = append(receives, r)
		}
		n.settle()
		for i, send := range sends {
			n.requireDelivered(send, receives[i])
		}
	}

	small := fromAll(0, 40)
	for range 100 {
		for _, sender := range n.ranks[1:] {
			sender.Progress()
		}
	}
	require.Equal(t, senders, completed(small), "small sends wait for the receiver")

	large := fromAll(1, p2p.EagerLimit)
	n.settle()
	held := completed(large)
	require.Greater(t, held*p2p.EagerLimit, budget*9/10)
	require.LessOrEqual(t, held*p2p.EagerLimit, 2*budget)

	// Room that one sender's message leaves goes to another's.
	var done []*transfer
	for _, send := range large {
		if send.Done() {
			done = append(done, send)
		}
	}
	receive(done)
	require.Greater(t, completed(large), held+budget/2/p2p.EagerLimit)
	receive(small)
}
