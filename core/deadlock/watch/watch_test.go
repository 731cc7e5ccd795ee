package watch

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/deadlock"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/fabric/sim"
)

func TestRanksThatOnlyReceiveAreReported(t *testing.T) {
	var report atomic.Pointer[string]
	var wakers [2]atomic.Pointer[func()]
	p2ptest.Run(2, 0, func(r p2ptest.Rank) {
		rank := r.World.Rank
		wakers[rank].Store(new(r.Waker()))
		Start(r.Engine, Config{
			Rank: rank, Size: 2, Pace: 5 * time.Millisecond,
			Label:    func(*p2p.Context) string { return "the world" },
			Stalled:  func() {},
			Complete: func(*deadlock.Statement, int) bool { return true },
			Found: func(f *deadlock.Finding) {
				report.Store(new(f.Report(false)))
				(*wakers[0].Load())()
				(*wakers[1].Load())()
			},
		})
		from := p2p.Address{Context: r.World, Rank: 1 - rank, Tag: 7}
		r.WaitFor(func() bool { return report.Load() != nil }, func(n *p2p.Needs) { n.Message(from) })
	})
	require.Contains(t, *report.Load(), "deadlock: ranks 0 and 1 wait for each other")
	require.Contains(t, *report.Load(), "waits for a message from rank 1 with tag 7 on the world")
}

// Statements are made at different times, and two that agree prove that nothing is on its way.
func TestCountsNeverAgreeInTheMiddleOfAMessage(t *testing.T) {
	for seed := range uint64(12) {
		var ranks []p2ptest.Rank
		for rank, end := range sim.New(2, seed) {
			ranks = append(ranks, p2ptest.NewRank(p2ptest.Config(end, 2, 100*p2p.EagerLimit), rank))
		}
		counts := func(rank int) (s deadlock.Statement) {
			(&watcher{engine: ranks[rank].Engine}).countFrames(&s)
			return s
		}
		var transfers [2][16]p2p.Request
		memory := [2][]byte{make([]byte, p2p.EagerLimit), make([]byte, p2p.EagerLimit)}
		for i := range transfers[0] {
			for rank, start := range []func(*p2p.Request){ranks[0].Send, ranks[1].Receive} {
				r := &transfers[rank][i]
				r.Address, r.Buffer = p2p.Address{Context: ranks[rank].World, Rank: int32(1 - rank)}, datatype.Bytes(memory[rank])
				start(r)
			}
		}
		stated := map[uint32]bool{}
		for last := &transfers[1][len(transfers[1])-1]; !last.Done(); {
			stated[counts(0).Sent[1]] = true
			ranks[0].Progress()
			for ranks[1].Progress() && !last.Done() {
				require.False(t, stated[counts(1).Handled[0]])
			}
		}
		runtime.KeepAlive(memory)
	}
}
