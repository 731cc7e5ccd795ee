package p2p_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/fabric"
	"dunlin/fabric/sim"
)

// The budgets for unexpected data: none, a few small messages, and more than any test sends.
const (
	noCredit     = 0
	littleCredit = 4 << 10
	ampleCredit  = 64 << 20
)

// A network is ranks that take turns on the test's goroutine, so a seed repeats a run exactly.
type network struct {
	*testing.T
	ranks  []p2ptest.Rank
	random *rand.Rand
	source *rand.ChaCha8
}

// newNetwork joins a few ranks by rings for every third seed, and else by the simulated fabric.
func newNetwork(t *testing.T, size int, seed uint64, budget int64) *network {
	source := rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)})
	n := &network{T: t, source: source, random: rand.New(source)}
	join := func(rank int, end fabric.Fabric) {
		n.ranks = append(n.ranks, p2ptest.NewRank(p2ptest.Config(end, size, budget), rank))
	}
	if seed%3 != 2 || size > 8 {
		for rank, end := range sim.New(size, seed) {
			join(rank, end)
		}
		return n
	}
	for rank, end := range p2ptest.Rings(size) {
		t.Cleanup(func() { require.NoError(t, end.Close()) })
		if join(rank, end); seed%2 == 1 {
			n.ranks[rank].StreamToAll()
		}
	}
	return n
}

// onPairs runs a test between two ranks at several frame sizes.
func onPairs(t *testing.T, budget int64, test func(n *network)) {
	for seed := range uint64(12) {
		n := newNetwork(t, 2, seed, budget)
		test(n)
		n.requireQuiet()
	}
}

// settle makes progress until the ranks have had nothing to do for too long for it to be a delay.
func (n *network) settle() {
	for idle := 0; idle < 30; idle++ {
		for _, r := range n.ranks {
			if r.Progress() {
				idle = 0
			}
		}
	}
}

// requireQuiet checks that nothing is left that would make every call poll.
func (n *network) requireQuiet() {
	n.Helper()
	n.settle()
	for _, r := range n.ranks {
		stats := r.Stats()
		require.Equal(n, p2p.Stats{Polls: stats.Polls}, stats)
		require.Zero(n, r.Busy())
		require.Zero(n, r.Exposed())
	}
}

// A transfer is a request with its memory.
type transfer struct {
	p2p.Request
	data []byte
}

func (n *network) address(rank, peer int, tag int32) p2p.Address {
	return p2p.Address{Context: n.ranks[rank].World, Rank: int32(peer), Tag: tag}
}

func newTransfer(address p2p.Address, size int) *transfer {
	data := make([]byte, size, size+1)
	return &transfer{p2p.Request{Address: address, Buffer: datatype.Bytes(data)}, data}
}

func (n *network) newSend(address p2p.Address, size int, synchronous bool) *transfer {
	send := newTransfer(address, size)
	send.Synchronous = synchronous
	_, _ = n.source.Read(send.data)
	return send
}

// send starts a send from rank 0 to rank 1.
func (n *network) send(tag int32, size int, synchronous bool) *transfer {
	send := n.newSend(n.address(0, 1, tag), size, synchronous)
	n.ranks[0].Send(&send.Request)
	return send
}

// receive starts a receive on rank 1 from rank 0.
func (n *network) receive(tag int32, size int) *transfer {
	receive := newTransfer(n.address(1, 0, tag), size)
	n.ranks[1].Receive(&receive.Request)
	return receive
}

func (n *network) requireDelivered(send, receive *transfer) {
	n.Helper()
	require.True(n, send.Done() && receive.Done(), "send done %v, receive done %v", send.Done(), receive.Done())
	fits := min(len(send.data), len(receive.data))
	want := p2p.Status{Source: send.Context.Rank, Tag: send.Tag, Bytes: int64(fits), Dropped: int64(len(send.data) - fits)}
	require.Equal(n, want, receive.Status)
	require.False(n, send.Status.Cancelled)
	require.Equal(n, send.data[:fits], receive.data[:fits])
	require.Zero(n, receive.data[:fits+1][fits], "written past the end")
}

// sizes reaches every protocol: in one frame, in several, and by rendezvous.
var sizes = []int{0, 1, 100, 9000, p2p.EagerLimit, p2p.EagerLimit + 1}
