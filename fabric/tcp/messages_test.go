package tcp

import (
	"crypto/rand"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/core/datatype"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
)

// A pair is two engines that take turns on the test's goroutine.
type pair struct {
	ranks   []rank
	engines [2]p2ptest.Rank
}

func newPair(t *testing.T) *pair {
	p := &pair{ranks: openJob(t, boot.InProcess(2))}
	t.Cleanup(func() { closeAll(t, p.ranks) })
	for i, r := range p.ranks {
		p.engines[i] = p2ptest.NewRank(p2ptest.Config(r.Fabric, 2, 1<<20), i)
	}
	return p
}

func (p *pair) requests(out, in []byte) (send, receive *p2p.Request) {
	return &p2p.Request{Address: p2p.Address{Context: p.engines[0].World, Rank: 1}, Buffer: datatype.Bytes(out)},
		&p2p.Request{Address: p2p.Address{Context: p.engines[1].World}, Buffer: datatype.Bytes(in)}
}

func (p *pair) move(send, receive *p2p.Request) {
	p.engines[0].Send(send)
	for p.engines[1].Receive(receive); !send.Done() || !receive.Done(); {
		p.engines[0].Progress()
		p.engines[1].Progress()
	}
}

func TestMessagesAllocateNothing(t *testing.T) {
	p := newPair(t)
	for _, size := range []int{0, 8, 20_000, 300_000} {
		out, in := make([]byte, size), make([]byte, size)
		_, _ = rand.Read(out)
		send, receive := p.requests(out, in)
		const messages = 300
		allocations := testing.AllocsPerRun(1, func() {
			for range messages {
				p.move(send, receive)
			}
		})
		require.Less(t, allocations, 0.1*messages, "the progress threads may make a few")
		require.Equal(t, out, in)
	}
}

// Frames would pass through the receiver's scratch buffer, and add a header every 64 KiB.
func TestLargeMessageGoesDirectly(t *testing.T) {
	const size, fits = 10 << 20, 10<<20 - 77
	p := newPair(t)
	out, in := make([]byte, size), make([]byte, size)
	_, _ = rand.Read(out)
	send, receive := p.requests(out, in[:fits])
	p.move(send, receive)
	require.Equal(t, p2p.Status{Bytes: fits, Dropped: size - fits}, receive.Status)
	require.True(t, string(in) == string(out[:fits])+string(make([]byte, size-fits)))
	bytes, _ := p.ranks[0].Traffic()
	require.InDelta(t, fits, bytes, 200)
	require.True(t, string(p.ranks[1].scratch[2*lookAhead:]) == string(make([]byte, scratchSize-2*lookAhead)))
}

// A call that looks at only one ring must still poll the sockets while a receive is posted.
func TestQuickCallsPollForAPostedReceive(t *testing.T) {
	const calls = 200 // too few for the poll that comes now and then in any case
	p := newPair(t)
	send, receive := p.requests(nil, nil)
	p.move(send, receive)
	p.engines[1].Receive(receive)
	p.engines[0].Send(send)
	p.engines[0].Flush(false)
	for call := 0; call < calls && !receive.Done(); call++ {
		time.Sleep(time.Duration(call) * time.Millisecond)
		p.engines[1].ProgressIfDue()
	}
	require.True(t, receive.Done())
}

// The fabric fails the put at once. The request finishes only when the process is known to survive that.
func TestPutToALostPeerCarriesTheError(t *testing.T) {
	p := &pair{ranks: openJob(t, boot.InProcess(2))}
	for i, r := range p.ranks {
		p.engines[i] = p2ptest.NewRank(p2ptest.Config(r.Fabric, 2, 1<<20), i)
	}
	p.ranks[0].options.Control.SurviveLosses()
	out, in := make([]byte, 64<<20), make([]byte, 64<<20)
	defer runtime.KeepAlive([][]byte{out, in}) // a request has only their addresses
	send, receive := p.requests(out, in)
	p.engines[0].Send(send)
	p.engines[1].Receive(receive)
	for sent := int64(0); sent < 1<<20; sent, _ = p.ranks[0].Traffic() {
		p.engines[1].Progress()
		p.engines[0].Progress()
	}
	p.ranks[1].kill()
	p.engines[0].Wait(send.Done)
	require.ErrorContains(t, send.TakeError(), "it has ended without MPI_Finalize")
	closeAll(t, p.ranks[:1])
}
