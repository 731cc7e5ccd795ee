package remote

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// recording keeps what is written to a connection.
type recording struct {
	net.Conn
	sent bytes.Buffer
}

func (r *recording) Write(data []byte) (int, error) {
	r.sent.Write(data)
	return r.Conn.Write(data)
}

func TestListenerAdmitsOnlyAgentsWithTheSecret(t *testing.T) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer socket.Close()
	l := newListener(socket, "the secret", []string{"a", "b"})
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", socket.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	requireDropped := func(conn net.Conn) {
		heard, _ := io.ReadAll(conn)
		require.LessOrEqual(t, len(heard), nonceSize)
	}

	oldest := dial()
	for range handshakesMax + 2 {
		dial()
	}
	requireDropped(oldest)
	require.Error(t, authenticate(dial(), "a guess", "a"))
	require.Error(t, authenticate(dial(), "the secret", "c"))

	first := &recording{Conn: dial()}
	require.NoError(t, authenticate(first, "the secret", "a"))
	require.NotContains(t, first.sent.String(), "the secret")
	require.Equal(t, first.LocalAddr().String(), (<-l.admitted["a"]).RemoteAddr().String())
	require.Error(t, authenticate(dial(), "the secret", "a"), "a node gets in once")

	require.Empty(t, l.admitted["b"])
	require.NoError(t, authenticate(dial(), "the secret", "b"))

	near, far := net.Pipe()
	go func() {
		_, _ = io.ReadFull(far, make([]byte, nonceSize))
		_, _ = far.Write(first.sent.Bytes())
	}()
	_, reply := challenge(near, "the secret")
	require.Nil(t, reply, "a recorded answer fits no other challenge")
}

func TestAgentChecksMpiexecToo(t *testing.T) {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	go func() { _, _ = far.Write(make([]byte, 2*nonceSize)) }()
	require.ErrorContains(t, authenticate(near, "the secret", "a"), "not this job's mpiexec")
}
