package p2p_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/std"
	"dunlin/fabric/sim"
)

// A stream is the messages from one rank to another. With a named source, timing has no say in
// which receive gets which message, so that is planned ahead.
type stream struct {
	from, to        p2ptest.Rank
	sends, receives []*transfer
	partner         map[*transfer]*transfer // by receive
}

func (n *network) plan(from, to, messages int) *stream {
	s := &stream{from: n.ranks[from], to: n.ranks[to], partner: map[*transfer]*transfer{}}
	for range messages {
		size := n.random.IntN(1 << n.random.IntN(18))
		s.sends = append(s.sends, n.newSend(n.address(from, to, n.random.Int32N(3)), size, n.random.IntN(4) == 0))
	}
	for unmatched := slices.Clone(s.sends); len(unmatched) > 0; {
		first, tag := 0, int32(std.ANY_TAG)
		if n.random.IntN(3) > 0 {
			tag = unmatched[n.random.IntN(len(unmatched))].Tag
			first = slices.IndexFunc(unmatched, func(send *transfer) bool { return send.Tag == tag })
		}
		receive := newTransfer(n.address(to, from, tag), max(0, len(unmatched[first].data)+n.random.IntN(40)-10))
		s.receives, s.partner[receive] = append(s.receives, receive), unmatched[first]
		unmatched = slices.Delete(unmatched, first, first+1)
	}
	return s
}

func (s *stream) step(choice int) {
	switch {
	case choice < 2 && len(s.sends) > 0:
		s.from.Send(&s.sends[0].Request)
		s.sends = s.sends[1:]
	case choice == 2 && len(s.receives) > 0:
		s.to.Receive(&s.receives[0].Request)
		s.receives = s.receives[1:]
	case choice == 3 && len(s.receives) > 0:
		if message := s.to.Probe(s.receives[0].Address, true); message != nil {
			s.to.ReceiveMessage(&s.receives[0].Request, message)
			s.receives = s.receives[1:]
		}
	case choice < 6 && len(s.receives) > 0:
		r := s.receives[0]
		if source, tag, bytes, ok := s.to.TryReceive(r.Address, r.Buffer); ok {
			r.Status, s.receives = p2p.Status{Source: source, Tag: tag, Bytes: bytes}, s.receives[1:]
		}
	case choice == 6 && len(s.receives) > 0:
		r := s.receives[0]
		if message := s.to.ProbeSoon(r.Address, false, false); message != nil {
			s.to.Receive(&r.Request)
			s.to.TryFinish(&r.Request)
			s.receives = s.receives[1:]
		}
	case choice == 7:
		s.to.Step(true)
	default:
		s.from.Progress()
	}
}

func TestRandomTraffic(t *testing.T) {
	for seed := range uint64(60) {
		size := 1 + int(seed%4)
		n := newNetwork(t, size, seed, []int64{noCredit, littleCredit, 200 << 10, ampleCredit, ampleCredit}[seed%5])
		var streams []*stream
		for pair := range size * size {
			streams = append(streams, n.plan(pair/size, pair%size, 25))
		}
		choices := 9 + n.random.IntN(1<<n.random.IntN(7)) // the more, the further progress keeps up
		for slices.ContainsFunc(streams, func(s *stream) bool { return len(s.sends)+len(s.receives) > 0 }) {
			streams[n.random.IntN(len(streams))].step(n.random.IntN(choices))
		}
		n.requireQuiet()
		for _, s := range streams {
			require.Equal(t, s.from.Counts(s.to.World.Rank).Sent, s.to.Counts(s.from.World.Rank).Handled)
			for receive, send := range s.partner {
				n.requireDelivered(send, receive)
			}
		}
	}
}

func TestWildcardsKeepEachSendersOrder(t *testing.T) {
	const ranks, messages = 5, 40
	for seed := range uint64(6) {
		p2ptest.Run(ranks, seed, func(r p2ptest.Rank) {
			if r.World.Rank > 0 {
				for tag := range int32(messages) {
					send := newTransfer(p2p.Address{Context: r.World, Tag: tag}, sizes[int(tag)%len(sizes)])
					r.Send(&send.Request)
					r.Wait(send.Done)
					runtime.KeepAlive(send)
				}
				return
			}
			var next [ranks]int32
			receive := newTransfer(p2p.Address{Context: r.World, Rank: std.ANY_SOURCE, Tag: std.ANY_TAG}, slices.Max(sizes))
			for range (ranks - 1) * messages {
				for r.Receive(&receive.Request); !r.Test(receive.Done); {
				}
				assert.Equal(t, next[receive.Status.Source], receive.Status.Tag)
				next[receive.Status.Source]++
			}
			runtime.KeepAlive(receive)
		})
	}
}

// Each thread sleeps as soon as it has to wait, and any of them may finish another's request.
func TestThreadsShareAnEngine(t *testing.T) {
	const threadsPerRank, rounds = 3, 200
	var threads sync.WaitGroup
	var exchanged [2]int
	for rank, end := range sim.New(2, 1) {
		config := p2ptest.Config(end, 2, littleCredit)
		config.WaitPolicy.Yield = 0
		r := p2ptest.NewRank(config, rank)
		for tag := range int32(threadsPerRank) {
			threads.Go(func() {
				config.Shared.Lock.Lock()
				defer config.Shared.Lock.Unlock()
				address := p2p.Address{Context: r.World, Rank: int32(1 - rank), Tag: tag}
				send, receive := newTransfer(address, 1), newTransfer(address, 1)
				send.Synchronous = true
				for round := range byte(rounds) {
					send.data[0] = round + byte(tag)
					r.Send(&send.Request)
					r.Receive(&receive.Request)
					r.Wait(func() bool { return send.Done() && receive.Done() })
					if receive.data[0] == send.data[0] {
						exchanged[rank]++
					}
				}
			})
		}
		config.Shared.Lock.Unlock()
	}
	threads.Wait()
	require.Equal(t, [2]int{threadsPerRank * rounds, threadsPerRank * rounds}, exchanged)
}
