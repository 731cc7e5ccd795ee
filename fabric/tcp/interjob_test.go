package tcp

import (
	"bytes"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/interjob"
)

// openProcess returns the only rank of a job.
func openProcess(t *testing.T, job byte) *InterJob {
	config, err := ReadConfig(func(name string) string { return map[string]string{"DUNLIN_TCP_INTERFACES": "127.0.0.1"}[name] })
	require.NoError(t, err)
	g, err := OpenInterJob(boot.Alone(), interjob.JobKey{job}, Options{
		Config: config, Control: fabrictest.NewControl(t, boot.Alone(), nil), Warn: func(text string) { t.Error(text) },
	})
	require.NoError(t, err)
	return g
}

func openTwo(t *testing.T) (server, client *InterJob) {
	server, client = openProcess(t, 1), openProcess(t, 2)
	t.Cleanup(func() {
		require.NoError(t, server.Close())
		require.NoError(t, client.Close())
	})
	return server, client
}

func outcomeOf(t *testing.T, s interjob.Exchange) (string, error) {
	t.Helper()
	require.Eventually(t, s.Done, time.Minute, time.Millisecond)
	message, err := s.Result()
	return string(message), err
}

func requireExchanged(t *testing.T, s interjob.Exchange, want string) {
	t.Helper()
	message, err := outcomeOf(t, s)
	require.NoError(t, err)
	require.True(t, message == want)
}

func TestPortSkipsCallersThatHaveGivenUp(t *testing.T) {
	server, client := openTwo(t)
	port := server.OpenPort()
	_, err := outcomeOf(t, client.Call(port.Name(), []byte("early"), time.Millisecond))
	require.ErrorContains(t, err, "has not accepted within")

	large := strings.Repeat("more than a socket holds", 1<<19)
	accepted := port.Accept([]byte(large))
	requireExchanged(t, client.Call(port.Name(), []byte("late"), 0), large)
	requireExchanged(t, accepted, "late")
}

func TestClosingAPortAnswersAllThatWait(t *testing.T) {
	server, client := openTwo(t)
	called, accepting := server.OpenPort(), server.OpenPort()
	call, accept := client.Call(called.Name(), []byte("x"), 0), accepting.Accept([]byte("x"))
	require.Eventually(t, func() bool {
		server.Thread.Lock()
		defer server.Thread.Unlock()
		return len(called.(*port).callers) == 1
	}, time.Minute, time.Millisecond)
	called.Close()
	accepting.Close()
	for _, s := range []interjob.Exchange{call, accept} {
		_, err := outcomeOf(t, s)
		require.ErrorContains(t, err, "closed")
	}
}

func TestPortTakesOnlyItsOwnSecret(t *testing.T) {
	server, client := openTwo(t)
	open, other := server.OpenPort().(*port), server.OpenPort().(*port)
	accepted := open.Accept([]byte("welcome"))
	for _, name := range []string{server.own.portName(open.number, other.secret), server.own.portName(open.number, server.secret), server.Address()} {
		_, err := outcomeOf(t, client.Call(name, []byte("intruder"), 0))
		require.ErrorContains(t, err, "hung up on")
	}

	// Nor does a port's secret make a caller a peer.
	address := server.own.addresses[0]
	signed := open.secret.transcript(address)
	for _, garbage := range [][]byte{
		[]byte("GET / HTTP/1.0\r\n\r\n"), slices.Concat([]byte(magic), bytes.Repeat([]byte{0xff}, 4096)),
		signed.writeHello(hello{purpose: forData, to: open.number, job: interjob.JobKey{9}}),
	} {
		conn, err := net.Dial("tcp", address.String())
		require.NoError(t, err)
		_, _ = conn.Write(garbage)
		n, _ := conn.Read(make([]byte, 1))
		require.Zero(t, n)
		conn.Close()
	}
	require.Empty(t, server.Unused())
	requireExchanged(t, client.Call(open.Name(), []byte("invited"), 0), "welcome")
	requireExchanged(t, accepted, "invited")
}

func TestPeerNumberServesAgainOnceItHasLeft(t *testing.T) {
	server := openProcess(t, 0)
	for job := byte(1); job < 4; job++ {
		client := openProcess(t, job)
		p, err := client.Introduce(server.identity, server.Address(), "the server")
		require.NoError(t, err)
		settles := func(done func() bool) {
			require.Eventually(t, func() bool { return server.Poll(control.Discard{}) == 0 && done() }, time.Minute, time.Millisecond)
		}
		client.Hold(server.identity.Job, true)
		client.Monitor(p)
		settles(func() bool { return !server.Released() })
		require.Empty(t, server.Unused())
		client.Hold(server.identity.Job, false)
		settles(server.Released)
		require.NoError(t, client.Close())
		settles(func() bool { return slices.Equal(server.Unused(), []fabric.Peer{1}) })
		require.True(t, server.Forget(1))
	}
	require.Empty(t, server.links)
	require.NoError(t, server.Close())
}

func TestPortNameFitsEveryABI(t *testing.T) {
	longest := netip.MustParseAddrPort("[fd00:1111:2222:3333:4444:5555:6666:7777]:65535")
	name := contact{addresses: slices.Repeat([]netip.AddrPort{longest}, maxAddresses), host: strings.Repeat("h", hostSize)}.
		portName(1<<31-1, secret(strings.Repeat("S", 26)))
	parsed, err := parsePortName(name)
	require.NoError(t, err)
	require.Equal(t, longest, parsed.addresses[0])
}

func FuzzPortName(f *testing.F) {
	f.Add("dunlin:SECRET:3@192.0.2.1:5000,[::1]:5000/host1")
	f.Add("myhost:27")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parsePortName(text); err == nil {
			require.NotEmpty(t, c.addresses)
			require.NotEmpty(t, c.secret)
			require.GreaterOrEqual(t, c.number, int32(0))
		}
	})
}

func TestPortNumbersWrap(t *testing.T) {
	server, client := openTwo(t)
	ports := []interjob.Port{server.OpenPort()}
	server.lastPort = math.MaxInt32 - 1
	for _, port := range append(ports, server.OpenPort(), server.OpenPort(), server.OpenPort()) {
		port.Accept([]byte(port.Name()))
		requireExchanged(t, client.Call(port.Name(), []byte("x"), 0), port.Name())
	}
}

// One that has not held the other's job on a connection takes the end of its input for a death.
func TestConnectionLastsUntilBothHaveLetGo(t *testing.T) {
	server, client := openTwo(t)
	p, err := client.Introduce(server.identity, server.Address(), "the server")
	require.NoError(t, err)
	settles := func(done func() bool) {
		require.Eventually(t, func() bool { return server.Poll(control.Discard{})+client.Poll(control.Discard{}) == 0 && done() }, time.Minute, time.Millisecond)
	}
	client.Hold(server.identity.Job, true)
	client.Monitor(p)
	settles(func() bool { return client.Released() && !server.Released() })
	client.Hold(server.identity.Job, false)
	require.False(t, client.links[p].shut)

	server.Hold(client.identity.Job, true)
	settles(func() bool { return server.Released() && !client.Released() })
	server.Hold(client.identity.Job, false)
	settles(func() bool { return server.open.Load()+client.open.Load() == 0 })
	require.Nil(t, server.remote(p).loss)
	require.Nil(t, client.remote(p).loss)
}
