package tcp

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

var called = netip.MustParseAddrPort("127.0.0.1:5000")

// FuzzHandshake gives each end anything in place of the other's message. Only the real one may pass.
func FuzzHandshake(f *testing.F) {
	key := secret("the job's")
	caller := key.transcript(called)
	want := hello{purpose: forData, from: 2, to: 1, host: "host2"}
	// Fuzzing runs in several processes, which must agree on the real messages: so no nonces.
	body := caller.writeHello(want)[:helloSize-signatureSize]
	clear(body[len(body)-nonceSize:])
	caller = key.transcript(called)
	messages := [][]byte{caller.sign(signsHello, body), caller.sign(signsChallenge, make([]byte, nonceSize)), caller.sign(signsProof, nil)}
	for _, message := range messages {
		f.Add(message)
	}
	f.Add(messages[1][nonceSize:])
	f.Fuzz(func(t *testing.T, input []byte) {
		listener := key.transcript(called)
		got, ok := listener.readHello(input, 1, 3)
		require.Equal(t, slices.Equal(input, messages[0]), ok)
		require.True(t, !ok || got == want)
		for label := byte(signsChallenge); label <= signsProof; label++ {
			end := key.transcript(called)
			for earlier := range label {
				require.True(t, end.verify(earlier, messages[earlier]))
			}
			if len(input) == len(messages[label]) {
				require.Equal(t, slices.Equal(input, messages[label]), end.verify(label, input))
			}
		}
	})
}

// A reading is what a stream of records comes to.
type reading struct {
	control.Discard
	frames    []string
	room      [41]byte // the last byte is a guard
	completed int
	malformed bool
	unaligned bool
}

func (r *reading) Complete(error) { r.completed++ }

func (r *reading) Frame(_ fabric.Peer, frame []byte) bool {
	r.frames, r.unaligned = append(r.frames, string(frame)), r.unaligned || mem.Addr(frame)%8 != 0
	return true
}

func readInSteps(stream []byte, step int) *reading {
	f, l, r := &Fabric{receiver: receiver{scratch: make([]byte, len(stream)+16)}}, &link{}, &reading{}
	f.Member = control.New(control.Config{Wakeup: new(futex.Event)}).Join(control.Transport{})
	l.rooms.Push(bulkBuffer{r.room[:13], r})
	l.rooms.Push(bulkBuffer{r.room[13:40], r})
	for part := range slices.Chunk(stream, step) {
		f.claim(l)
		l.in = append(l.in, part...)
		if r.malformed = f.parse(l, &pass{Handler: r}) != nil; r.malformed {
			break
		}
		f.claim(&link{}) // another link reads in between
	}
	return r
}

// FuzzRecords checks that a stream means the same however it is cut, and stays inside its buffers.
func FuzzRecords(f *testing.F) {
	record := func(kind, number, length int) []byte {
		room := slices.Repeat([]byte{'x'}, recordHeader+length)
		putRecord(room, kind, number)
		return room
	}
	f.Add(slices.Concat(record(recordFrame, 3, 8), record(recordPiece, 13, 13), record(recordFrame, 16, 16), record(recordGoodbye, 0, 0)), uint8(2))
	f.Add(slices.Concat(record(recordPiece, 5, 5), record(recordPiece, 9, 9)), uint8(0))
	f.Add(slices.Concat(record(recordAbort, 7, 0), record(recordFrame, 1<<31, 0)), uint8(9))
	f.Fuzz(func(t *testing.T, stream []byte, step uint8) {
		whole := readInSteps(stream, len(stream)+1)
		require.Equal(t, whole, readInSteps(stream, int(step)+1))
		require.Zero(t, whole.room[40])
		require.False(t, whole.unaligned)
	})
}

func FuzzContact(f *testing.F) {
	f.Add("192.0.2.1:5000,[2001:db8::1]:5000/host1")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseContact(text); err == nil {
			require.NotEmpty(t, c.addresses)
			again, err := parseContact(c.String())
			require.NoError(t, err)
			require.Equal(t, c, again)
		}
	})
}

func TestInterfaceSetting(t *testing.T) {
	var addresses []address
	for _, a := range [][2]string{{"eth0", "192.0.2.1/24"}, {"eth1", "198.51.100.1/24"}, {"ib0", "2001:db8::1/64"}, {"lo", "127.0.0.1/8"}} {
		addresses = append(addresses, address{Prefix: netip.MustParsePrefix(a[1]), device: a[0]})
	}
	for setting, want := range map[string][]string{
		"":                          {"eth0", "eth1", "ib0", "lo"},
		"ib0, ETH*\r":               {"ib0", "eth0", "eth1"},
		"^eth*":                     {"ib0", "lo"},
		"eth*,^192.0.2.0/24,eth1":   {"eth1"},
		"2001:db8::/32 192.0.2.1":   {"ib0", "eth0"},
		"absent0,198.51.100.200/24": {"eth1"},
	} {
		c := Config{addresses: addresses}
		require.NoError(t, c.readInterfaces(func(string) string { return setting }))
		var got []string
		for _, a := range c.allowed {
			got = append(got, a.device)
		}
		require.Equal(t, want, got, setting)
	}
}
