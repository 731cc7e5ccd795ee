package p2p_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
	"dunlin/core/std"
)

func TestCancelReceive(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		for _, size := range sizes {
			cancelled, receive := n.receive(0, size), n.receive(0, size)
			n.ranks[1].CancelReceive(&cancelled.Request)
			require.True(t, cancelled.Done() && cancelled.Status.Cancelled)

			send := n.send(0, size, false)
			for n.ranks[1].Stats().Posted > 0 {
				n.ranks[0].Progress()
				n.ranks[1].Progress()
			}
			n.ranks[1].CancelReceive(&receive.Request) // too late
			n.settle()
			n.requireDelivered(send, receive)
		}
	})
}

func TestCancelUnmatchedSend(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		for _, size := range sizes {
			for _, contextFreed := range []bool{false, true} {
				contexts := n.newContexts()
				send := n.newSend(p2p.Address{Context: contexts[0], Rank: 1}, size, true)
				n.ranks[0].Send(&send.Request)
				if n.settle(); contextFreed {
					n.ranks[1].Release(contexts[1])
				}
				n.ranks[0].CancelSend(&send.Request)
				n.requireQuiet()
				require.True(t, send.Done() && send.Status.Cancelled)
			}
		}
	})
}

// Whatever a cancel races with, a send is either cancelled or received, and keeps its place in order.
func TestCancelsRacingWithReceives(t *testing.T) {
	for seed := range uint64(300) {
		n := newNetwork(t, 2, seed, []int64{noCredit, littleCredit}[seed%2])
		var sends, receives []*transfer
		for range 600 {
			switch n.random.IntN(6) {
			case 0:
				sends = append(sends, n.send(int32(len(sends)), n.random.IntN(200), n.random.IntN(2) == 0))
			case 1:
				if len(sends) > 0 {
					n.ranks[0].CancelSend(&sends[max(0, len(sends)-1-n.random.IntN(3))].Request)
				}
			case 2:
				if n.ranks[1].Stats().Posted == 0 {
					receives = append(receives, n.receive(std.ANY_TAG, 200))
				}
			default:
				n.ranks[n.random.IntN(2)].Progress()
			}
		}
		n.settle()
		for _, send := range sends {
			if send.Status.Cancelled {
				continue
			}
			if len(receives) == 0 {
				receives = append(receives, n.receive(std.ANY_TAG, 200))
				n.settle()
			}
			n.requireDelivered(send, receives[0])
			receives = receives[1:]
		}
		for _, receive := range receives {
			n.ranks[1].CancelReceive(&receive.Request)
			require.True(t, receive.Status.Cancelled, "a cancelled send was received")
		}
		n.requireQuiet()
	}
}

// A receiver that has freed the context confirms a cancel even if it had matched the message.
// By then, the message's id may be that of another send that is being cancelled.
func TestLateAnswerToACancelLeavesOtherSendsAlone(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		sender, receiver, contexts := n.ranks[0], n.ranks[1], n.newContexts()
		early, taken := n.newSend(p2p.Address{Context: contexts[0], Rank: 1}, 1, true), newTransfer(p2p.Address{Context: contexts[1]}, 1)
		sender.Send(&early.Request)
		n.settle()
		for receiver.Receive(&taken.Request); n.ranks[1].Busy() > 0; {
			receiver.Progress()
		}
		receiver.Release(contexts[1])

		for sender.CancelSend(&early.Request); !early.Done() || n.ranks[0].Busy() > 0; {
			sender.Progress()
		}
		send, receive := n.send(0, 1, true), n.receive(0, 1)
		for sender.Stats().Queued > 0 {
			sender.Progress()
		}
		sender.CancelSend(&send.Request)
		n.settle()
		n.requireDelivered(early, taken)
		n.requireDelivered(send, receive)
	})
}
