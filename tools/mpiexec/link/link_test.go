package link

import (
	"bytes"
	"io"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type note struct {
	Text string
	Body any
	More map[int][]byte
}

type end struct {
	*Link[note]
	notes chan note
	lost  chan error
}

func open(t *testing.T, stream Stream) end {
	e := end{notes: make(chan note, 100), lost: make(chan error, 1)}
	e.Link = New(stream, func(n note) { e.notes <- n }, func(err error) { e.lost <- err })
	t.Cleanup(e.Close)
	return e
}

func connected(t *testing.T) (near, far *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	near, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	far, err = listener.AcceptTCP()
	require.NoError(t, err)
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestMessagesArriveExactlyAndThenTheLoss(t *testing.T) {
	near, far := connected(t)
	sender, receiver := open(t, Stream{near, near, TCPConn{}}), open(t, Stream{far, far, TCPConn{}})
	notes := []note{{Text: "\xff\x00 \n"}, {}, {Body: 7, More: map[int][]byte{1: make([]byte, 5<<20)}}}
	for _, n := range notes {
		sender.Send(n)
	}
	<-sender.Flushed()
	sender.Close()
	require.ErrorIs(t, <-receiver.lost, io.EOF)
	require.Equal(t, notes, []note{<-receiver.notes, <-receiver.notes, <-receiver.notes})
	require.Empty(t, sender.lost)
}

func TestSilenceIsDeathUnlessExplained(t *testing.T) {
	watched := func(connKnown, peerStopped bool) end {
		near, _ := connected(t)
		stream := Stream{near, near, TCPConn{}}
		if connKnown {
			stream.TCPConn = TCPConn{near.LocalAddr().(*net.TCPAddr).AddrPort(), near.RemoteAddr().(*net.TCPAddr).AddrPort()}
		}
		e := open(t, stream)
		e.SetPeerStopped(peerStopped)
		e.StartHeartbeats(time.Second)
		return e
	}
	acknowledged, peerStopped, silent := watched(true, false), watched(false, true), watched(false, false)
	require.ErrorIs(t, <-silent.lost, ErrSilent)
	time.Sleep(time.Second)
	require.Empty(t, acknowledged.lost)
	require.Empty(t, peerStopped.lost)
}

func TestHeaderHasNoSayInAllocation(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.ErrorIs(t, readFrame(bytes.NewReader([]byte{frameMark, 3, 255, 255, 255, 1}), &bytes.Buffer{}), io.EOF)
	require.ErrorIs(t, readFrame(bytes.NewReader([]byte{frameMark, 255, 0, 0, 0}), &bytes.Buffer{}), ErrMalformed)
	require.ErrorIs(t, readFrame(bytes.NewReader([]byte("Welcome")), &bytes.Buffer{}), ErrMalformed)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func FuzzFrames(f *testing.F) {
	near, far := net.Pipe()
	sender := New(Stream{near, near, TCPConn{}}, func(note) {}, func(error) {})
	sender.Send(note{Text: "a", Body: "b", More: map[int][]byte{1: {2}}})
	sender.Send(note{Body: 3})
	go func() { <-sender.Flushed(); sender.Close() }()
	sent, _ := io.ReadAll(far)
	f.Add(appendFrame(sent, nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		count := 0
		l := &Link[note]{stream: Stream{Reader: bytes.NewReader(data)}}
		require.Error(t, l.read(func(note) { count++ }))
		require.LessOrEqual(t, count, len(data)/headerSize)
	})
}
