package tcp

import (
	"crypto/rand"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/descriptor"
)

const longEnough = 30 * time.Second

// An inbox counts frames.
type inbox struct {
	control.Discard
	frames int
	status int // of an abort
}

func (i *inbox) Aborted(status int) { i.status = status }

func (i *inbox) Frame(fabric.Peer, []byte) bool {
	i.frames++
	return true
}

func (r rank) post(to fabric.Peer) {
	clear(r.Reserve(to, 8))
	r.Commit(to)
}

func (r rank) take(frames int) {
	for in := new(inbox); in.frames < frames; {
		if ticket := r.Wakeup().Arm(); r.Poll(in) == 0 {
			r.Wakeup().Sleep(ticket, longEnough)
		}
	}
}

func (r rank) locked(look func()) {
	r.Thread.Lock()
	defer r.Thread.Unlock()
	look()
}

// awaitHandshakes waits until a rank has that many.
func (r rank) awaitHandshakes(t *testing.T, count int) {
	t.Helper()
	require.Eventually(t, func() (settled bool) {
		r.locked(func() { settled = len(r.handshakes) == count })
		return settled
	}, longEnough, time.Millisecond)
}

func (r rank) address() netip.AddrPort { return ownEnd(r.listeners[0].fd) }

func each(ranks []rank, body func(rank)) {
	var group sync.WaitGroup
	for _, r := range ranks {
		group.Go(func() { body(r) })
	}
	group.Wait()
}

func closeAll(t *testing.T, ranks []rank) {
	each(ranks, func(r rank) { assert.NoError(t, r.Close()) })
}

// greet has every rank call every other at once.
func greet(t *testing.T, ranks []rank) {
	each(ranks, func(r rank) {
		for other := range fabric.Peer(len(ranks)) {
			assert.NoError(t, r.connect(other))
			r.post(other)
		}
		r.take(len(ranks))
	})
}

func descriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(entries)
}

func TestCrossedCallsLeaveOneConnection(t *testing.T) {
	before := descriptors(t)
	for range 30 {
		ranks := openJob(t, boot.InProcess(4))
		greet(t, ranks)
		for _, r := range ranks {
			r.awaitHandshakes(t, 0)
			require.EqualValues(t, len(ranks)-1, r.open.Load())
		}
		closeAll(t, ranks)
	}
	require.LessOrEqual(t, descriptors(t), before+2) // the runtime's timers may have taken two
}

// countingJob counts look-ups.
type countingJob struct {
	boot.Job
	gets *int
}

func (j countingJob) Get(rank int, key string) (string, error) {
	*j.gets++
	return j.Job.Get(rank, key)
}

func TestStartUpIsLazy(t *testing.T) {
	const size, perHost = 48, 4
	hosts, gets := make([]int, size), make([]int, size)
	for i := range hosts {
		hosts[i] = i / perHost
	}
	jobs := boot.InProcessOn(hosts)
	for i := range jobs {
		jobs[i] = countingJob{jobs[i], &gets[i]}
	}
	ranks := openJob(t, jobs)
	require.Equal(t, 2, slices.Max(gets), "the secret, and the next host's addresses")
	for i, r := range ranks {
		if i%perHost == 0 {
			r.awaitHandshakes(t, 2) // the ring's watches
		}
		require.Zero(t, r.open.Load())
	}
	closeAll(t, ranks)
}

func call(t *testing.T, to netip.AddrPort, message []byte) net.Conn {
	c, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(to))
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	require.NoError(t, c.SetDeadline(time.Now().Add(longEnough)))
	_, _ = c.Write(message) // it may be dropped already
	return c
}

func requireDropped(t *testing.T, c net.Conn) {
	t.Helper()
	said, err := io.ReadAll(c)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	require.Empty(t, said)
}

func TestOutsidersAreDropped(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	target, right := ranks[0].address(), hello{purpose: forData, from: 1, to: 0}
	helloWith := func(s secret, called netip.AddrPort, h hello) []byte {
		transcript := s.transcript(called)
		return transcript.writeHello(h)
	}
	known, noise := ranks[0].secret, make([]byte, 100_000)
	_, _ = rand.Read(noise)
	for name, message := range map[string][]byte{
		"a browser":       []byte("GET / HTTP/1.1\r\n\r\n"),
		"noise":           noise,
		"a good start":    slices.Concat([]byte(magic), noise),
		"another job":     helloWith(secret("another"), target, right),
		"another address": helloWith(known, ranks[1].address(), right),
		"another rank":    helloWith(known, target, hello{purpose: forData, from: 0, to: 1}),
		"no such rank":    helloWith(known, target, hello{purpose: forData, from: 2, to: 0}),
		"no such purpose": helloWith(known, target, hello{purpose: 9, from: 1, to: 0}),
	} {
		t.Run(name, func(t *testing.T) { requireDropped(t, call(t, target, message)) })
	}

	t.Run("a repeated hello", func(t *testing.T) {
		c := call(t, target, helloWith(known, target, right))
		challenge := make([]byte, challengeSize)
		_, err := io.ReadFull(c, challenge)
		require.NoError(t, err)
		_, err = c.Write(challenge[nonceSize:])
		require.NoError(t, err)
		requireDropped(t, c)
	})

	ranks[0].awaitHandshakes(t, 0)
	require.Empty(t, ranks[0].links)
	greet(t, ranks)
	closeAll(t, ranks)
}

func TestLingeringOutsidersHoldFewDescriptors(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	var lingering []net.Conn
	for range 10 * maxUnverified {
		call(t, ranks[0].address(), nil)
		lingering = append(lingering, call(t, ranks[0].address(), []byte(magic)))
	}
	for _, c := range lingering[:len(lingering)-maxUnverified] {
		requireDropped(t, c)
	}
	ranks[0].locked(func() { assert.LessOrEqual(t, len(ranks[0].handshakes), maxUnverified) })
	require.NoError(t, ranks[1].connect(0))
	ranks[1].post(0)
	ranks[0].take(1)
	closeAll(t, ranks)
}

// failureOf polls until a rank ends the job.
func failureOf(r rank) error {
	for len(r.failures) == 0 {
		r.Poll(control.Discard{})
		time.Sleep(time.Millisecond)
	}
	return <-r.failures
}

func TestMalformedRecordFromARankEndsTheJob(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	greet(t, ranks)
	_, err := send(ranks[1].links[0].fd, []byte{recordFrame, 0, 0, 0, 0xff, 0xff, 0xff, 0xff})
	require.NoError(t, err)
	require.Regexp(t, `^cannot talk to rank 1 on .*: it sent a malformed record`, failureOf(ranks[0]))
	closeAll(t, ranks)
}

// refuseCalls returns the address at which a rank listened.
func (r rank) refuseCalls(t *testing.T) netip.AddrPort {
	address := r.address()
	r.locked(func() { r.Thread.Forget(r.listeners[0].fd) })
	require.NoError(t, unix.Shutdown(r.listeners[0].fd, unix.SHUT_RDWR))
	// A socket that does not listen keeps the port from everything else on this machine.
	holder, err := newSocket(address.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { unix.Close(holder) })
	require.NoError(t, unix.Bind(holder, descriptor.Sockaddr(address)))
	return address
}

func TestClosingRankReportsAFrameThatItCannotSend(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	address := ranks[1].refuseCalls(t)
	require.NoError(t, ranks[0].connect(1))
	ranks[0].post(1)
	closed := make(chan error)
	go func() { closed <- ranks[0].Close() }()
	select {
	case <-closed:
		t.Fatal("the frame was dropped in silence")
	case failure := <-ranks[0].failures:
		require.ErrorContains(t, failure, address.String()+": connection refused")
	}
	ranks[0].locked(func() { ranks[0].end(ranks[0].links[1], fabric.ErrClosed) })
	require.NoError(t, <-closed)
	closeAll(t, ranks[1:])
}

func TestAbortPassesRanksThatNeverPoll(t *testing.T) {
	ranks := openJob(t, boot.InProcess(12), "DUNLIN_DEAD_HOST_S=0")
	ranks[9].Abort(7)
	for _, r := range ranks {
		require.Eventually(t, r.Aborting, longEnough, time.Millisecond)
	}
	for _, r := range ranks {
		in := new(inbox)
		r.Poll(in)
		require.Equal(t, 7, in.status)
	}
	closeAll(t, ranks)
}

func TestOneWatchIsKeptOnAPath(t *testing.T) {
	ranks := openJob(t, boot.InProcess(5))
	for _, r := range ranks[1:] {
		d := &dial{Fabric: r.Fabric, purpose: forWatch, contact: contact{addresses: []netip.AddrPort{ranks[0].address()}}}
		r.locked(d.start)
	}
	require.Eventually(t, func() bool {
		callers := 0
		for _, r := range ranks[1:] {
			r.locked(func() { callers += len(r.handshakes) })
		}
		return callers == 1
	}, longEnough, time.Millisecond)
	ranks[0].awaitHandshakes(t, 1)
	closeAll(t, ranks)
}

func TestCallToARankThatHasEnded(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	address := ranks[1].refuseCalls(t)
	start := time.Now()
	require.NoError(t, ranks[0].connect(1))
	require.ErrorContains(t, failureOf(ranks[0]), "it has ended, or no path leads to it: "+address.String()+": connection refused")
	require.Greater(t, time.Since(start), fabric.Grace)
	ranks[0].locked(func() { ranks[0].end(ranks[0].links[1], fabric.ErrClosed) })
	closeAll(t, ranks)
}

func TestBurstSharesPackets(t *testing.T) {
	const frames = 5000
	ranks := openJob(t, boot.InProcess(2))
	greet(t, ranks)
	for range frames {
		ranks[0].post(1)
	}
	ranks[1].take(frames)
	counts, err := unix.GetsockoptTCPInfo(ranks[0].links[1].fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	require.NoError(t, err)
	require.Less(t, int(counts.Data_segs_out), frames/10)
	closeAll(t, ranks)
}

// A link can fill up while it is still on the list of held ones, and is then emptied from there.
func TestRoomAlwaysWakesTheRank(t *testing.T) {
	ranks := openJob(t, boot.InProcess(2))
	greet(t, ranks)
	r := ranks[0]
	r.locked(func() {
		l := r.links[1]
		r.record(l, recordFrame, 8, 8)
		r.hold(l)
		r.setFull(l, true)
		r.Wakeup().Arm()
		r.flushInBackground()
		assert.False(t, r.Wakeup().Armed())
	})
	closeAll(t, ranks)
}

// Nobody polls here: the watches between the three hosts are all that there is.
func TestWatchTellsGoodbyeFromDeath(t *testing.T) {
	ranks := openJob(t, boot.InProcessOn([]int{0, 1, 2}))
	for _, r := range ranks {
		require.Eventually(t, func() (watching bool) {
			r.locked(func() { watching = len(r.watched) == 1 })
			return watching
		}, longEnough, time.Millisecond)
	}
	require.NoError(t, ranks[1].Close())
	ranks[2].awaitHandshakes(t, 1)
	ranks[0].awaitHandshakes(t, 1)
	ranks[2].locked(func() {
		for h := range ranks[2].handshakes {
			h.close()
		}
	})
	require.Regexp(t, `^cannot talk to rank 2 on .*: it has ended without MPI_Finalize`, <-ranks[0].failures)
	closeAll(t, []rank{ranks[0], ranks[2]})
}
