package shm_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/shm"
)

// A star is many peers that send to rank 0, which counts their frames.
type star struct {
	fabric.Handler
	hub            *shm.Fabric
	ends           []fabric.Fabric
	sent, received []int
}

func newStar(t *testing.T, peers int) *star {
	s := &star{ends: open(t, peers+1), sent: make([]int, peers+1), received: make([]int, peers+1)}
	s.hub = s.ends[0].(*shm.Fabric)
	for _, end := range s.ends {
		connect(t, end, 0)
		t.Cleanup(func() { require.NoError(t, end.Close()) })
	}
	return s
}

func (s *star) send(from int) {
	s.ends[from].Reserve(0, 8)
	s.ends[from].Commit(0)
	s.sent[from]++
}

func (s *star) Frame(from fabric.Peer, _ []byte) bool {
	s.received[from]++
	return true
}

func TestIdlePeersAreNotPolled(t *testing.T) {
	const busy = 70
	s := newStar(t, 128)
	for peer := range s.ends {
		s.send(peer)
	}
	require.Equal(t, len(s.ends), s.hub.Poll(s))
	for range 4 {
		time.Sleep(fabric.Settle)
		for range 256 {
			s.send(busy)
			require.Equal(t, 1, s.hub.Poll(s))
		}
	}
	require.Equal(t, 1, s.hub.Polled())
}

func TestOnePollFindsAFrameAfterAnyPause(t *testing.T) {
	s, random := newStar(t, 70), rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		switch random.IntN(3) {
		case 0:
			s.send(random.IntN(1 + random.IntN(len(s.ends))))
		case 1:
			s.hub.Review()
		default:
			s.hub.Poll(s)
			require.Equal(t, s.sent, s.received)
		}
	}
}
