package p2p_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/p2p/p2ptest"
	"dunlin/fabric/sim"
)

var errDied = errors.New("it has died")

// Rank 1 stops after some turns, so that it leaves rank 0's requests in every state.
func TestRequestsWithALostPeerCarryTheError(t *testing.T) {
	const survivor, victim, other = 0, 1, 2
	for seed := range uint64(60) {
		source := rand.NewChaCha8([32]byte{byte(seed)})
		n, ends := &network{T: t, source: source, random: rand.New(source)}, sim.New(3, seed)
		for rank, end := range ends {
			n.ranks = append(n.ranks, p2ptest.NewRank(p2ptest.Config(end, len(ends), []int64{littleCredit, ampleCredit}[seed%2]), rank))
		}
		ends[survivor].Control.SurviveLosses()
		var sends, receives, theirs []*transfer
		send := func(tag int32, size int) {
			sends = append(sends, n.newSend(n.address(survivor, victim, tag), size, tag%2 == 0))
			n.ranks[survivor].Send(&sends[tag].Request)
		}
		for i, size := range sizes {
			tag := int32(i)
			send(tag, size)
			receives = append(receives, newTransfer(n.address(survivor, victim, tag), size))
			n.ranks[survivor].Receive(&receives[i].Request)
			theirs = append(theirs, n.newSend(n.address(victim, survivor, tag), size, false))
			n.ranks[victim].Send(&theirs[i].Request)
			n.ranks[victim].Receive(&newTransfer(n.address(victim, survivor, tag), size).Request)
		}
		neverMatched, fromOther := newTransfer(n.address(survivor, victim, 99), 8), newTransfer(n.address(survivor, other, 0), 8)
		n.ranks[survivor].Receive(&neverMatched.Request)
		n.ranks[survivor].Receive(&fromOther.Request)
		for range seed / 2 {
			n.ranks[victim].Progress()
			n.ranks[survivor].Progress()
		}

		ends[survivor].Lost(victim, errDied)
		n.ranks[victim] = n.ranks[other]
		n.settle()
		require.True(t, neverMatched.Done())
		require.Equal(t, errDied, neverMatched.TakeError())
		require.NoError(t, neverMatched.TakeError())
		for i, receive := range receives {
			require.True(t, receive.Done() && sends[i].Done(), "seed %d, %d bytes", seed, sizes[i])
			if err := receive.TakeError(); err == nil {
				require.Equal(t, theirs[i].data, receive.data)
			} else {
				require.Equal(t, errDied, err)
			}
		}
		for _, size := range sizes {
			send(int32(len(sends)), size)
			require.True(t, sends[len(sends)-1].Done())
			require.Equal(t, errDied, sends[len(sends)-1].TakeError())
		}

		toSurvivor := n.newSend(n.address(other, survivor, 0), 8, true)
		n.ranks[other].Send(&toSurvivor.Request)
		n.settle()
		n.requireDelivered(toSurvivor, fromOther)
		require.NoError(t, fromOther.TakeError())
		require.Zero(t, n.ranks[survivor].Busy())
		require.Zero(t, n.ranks[survivor].Exposed())
	}
}
