package p2p_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
	"dunlin/core/std"
)

func TestWhichSendsWaitForTheirReceive(t *testing.T) {
	for _, budget := range []int64{noCredit, ampleCredit} {
		onPairs(t, budget, func(n *network) {
			for _, size := range sizes {
				for _, synchronous := range []bool{false, true} {
					send := n.send(0, size, synchronous)
					n.settle()
					require.Equal(t, size <= p2p.EagerLimit && !synchronous && budget > 0, send.Done(), size)
					receive := n.receive(0, size)
					n.settle()
					n.requireDelivered(send, receive)
				}
			}
		})
	}
}

func TestTruncationLeavesTheNextMessageWhole(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		for _, size := range sizes[1:] {
			for i, room := range []int{0, size / 2, size - 1, size - 1} {
				long, next := n.send(0, size, false), n.send(0, 50, false)
				if i%2 == 0 {
					n.settle()
				}
				short, whole := n.receive(0, room), n.receive(0, 50)
				n.settle()
				n.requireDelivered(long, short)
				n.requireDelivered(next, whole)
			}
		}
	})
}

func TestProbeLooksAndClaimTakes(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		anything := n.address(1, std.ANY_SOURCE, std.ANY_TAG)
		for _, size := range sizes {
			require.Nil(t, n.ranks[1].Probe(anything, false))
			first, second := n.send(1, size, false), n.send(2, 10, false)
			n.settle()
			require.Equal(t, p2p.Status{Tag: 2, Bytes: 10}, n.ranks[1].Probe(n.address(1, 0, 2), false).Status())
			message := n.ranks[1].Probe(anything, false)
			require.Equal(t, p2p.Status{Tag: 1, Bytes: int64(size)}, message.Status())
			require.Same(t, message, n.ranks[1].Probe(anything, true))

			n.ranks[0].CancelSend(&first.Request) // too late
			other, claimed := n.receive(std.ANY_TAG, 10), newTransfer(anything, size)
			n.settle()
			n.ranks[1].ReceiveMessage(&claimed.Request, message)
			n.settle()
			n.requireDelivered(first, claimed)
			n.requireDelivered(second, other)
		}
	})
}

func TestChannelsAndContextsKeepMessagesApart(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		var sends, receives []*transfer
		for _, contexts := range [][2]*p2p.Context{n.newContexts(), n.newContexts()} {
			for channel := range p2p.Creation + 1 {
				sends = append(sends, n.newSend(p2p.Address{Context: contexts[0], Channel: channel, Rank: 1}, 8, false))
				receives = append(receives, newTransfer(p2p.Address{Context: contexts[1], Channel: channel}, 8))
			}
		}
		for i := range sends {
			n.ranks[0].Send(&sends[i].Request)
			n.ranks[1].Receive(&receives[len(sends)-1-i].Request)
		}
		n.settle()
		for i := range sends {
			n.requireDelivered(sends[i], receives[i])
		}
	})
}

// newContexts returns the two ends of a new context, which have different ids.
func (n *network) newContexts() (contexts [2]*p2p.Context) {
	_, err := n.ranks[0].NewContext()
	require.NoError(n, err)
	members := p2p.Members{Group: n.ranks[0].World.Local.Group, IDs: make([]uint32, 2)}
	for rank := range contexts {
		c, err := n.ranks[rank].NewContext()
		require.NoError(n, err)
		c.Rank, c.Local, c.Remote = int32(rank), members, members
		contexts[rank], members.IDs[rank] = c, c.ID
	}
	return contexts
}

func TestMessagesForAFreedContextVanish(t *testing.T) {
	onPairs(t, 4*p2p.EagerLimit, func(n *network) {
		for round := range 24 { // enough to run out of credit, if dropping lost any
			old := n.newContexts()
			late := n.newSend(p2p.Address{Context: old[0], Rank: 1}, p2p.EagerLimit, false)
			n.ranks[0].Send(&late.Request)
			for range []int{0, 3, 1000}[round%3] { // so that none, some or all of it has arrived
				n.ranks[0].Progress()
				n.ranks[1].Progress()
			}
			n.ranks[1].Release(old[1])
			successor := n.newContexts()[1]
			n.settle()
			require.True(t, late.Done())
			require.Nil(t, n.ranks[1].Probe(p2p.Address{Context: successor}, false))
		}
	})
}

func TestRetainedContextStillReceives(t *testing.T) {
	onPairs(t, ampleCredit, func(n *network) {
		n.ranks[1].World.Retain()
		receive := n.receive(0, 8)
		n.ranks[1].Release(n.ranks[1].World)
		send := n.send(0, 8, false)
		n.settle()
		n.requireDelivered(send, receive)
	})
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestFloodStaysWithinTheBudget(t *testing.T) {
	const budget, size = 2 << 20, 1025 // the size that wastes the most of a block
	const fit = budget / 2 / (size + p2p.MessageCost)
	n := newNetwork(t, 2, 1, budget)
	send, receive := n.newSend(n.address(0, 1, 0), size, false), newTransfer(n.address(1, 0, std.ANY_TAG), size)
	before := heapInUse()
	for range 3 {
		// As with MPI_Send, each send waits for the one before.
		for send.Tag = 0; send.Done(); send.Tag++ {
			require.LessOrEqual(t, int(send.Tag), fit)
			n.ranks[0].Send(&send.Request)
			n.settle()
		}
		require.Greater(t, int(send.Tag), fit*3/4, "credit must come back")
		require.Less(t, heapInUse()-before, int64(budget))
		for tag := range send.Tag {
			n.ranks[1].Receive(&receive.Request)
			n.settle()
			require.Equal(t, tag, receive.Status.Tag)
			require.Equal(t, send.data, receive.data)
		}
	}
	n.requireQuiet()
}
