//go:build cgo

package verbs

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric/verbs/ibv"
	"dunlin/fabric/verbs/port"
)

var sample = contact{GID: [16]byte{15: 9}, Mailbox: 17, Chunk: 4096, LID: 7, Credits: 1, MTU: 5}

func FuzzContact(f *testing.F) {
	f.Add(sample.String())
	f.Add("00")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseContact(text); err == nil {
			again, err := parseContact(c.String())
			require.NoError(t, err)
			require.Equal(t, c, again)
		}
	})
}

func FuzzNotice(f *testing.F) {
	datagram, err := binary.Append(make([]byte, routeHeader), binary.LittleEndian, notice{From: 1, Contact: sample})
	require.NoError(f, err)
	require.LessOrEqual(f, len(datagram), datagramSize)
	f.Add(datagram)
	f.Add(datagram[:10])
	network := &Fabric{links: make([]*link, 2)}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		if content, ours := network.parseNotice(datagram); ours {
			require.Positive(t, network.introduce(content.From, content.Contact).credits)
		}
	})
}

// No test has an InfiniBand port, so this is all that checks addressing by LID.
func TestPaths(t *testing.T) {
	f := &Fabric{config: config{port: port.Port{Number: 2, GIDIndex: 3}, serviceLevel: 4, trafficClass: 104}}
	require.Equal(t, ibv.Path{LID: 7, ServiceLevel: 4, Port: 2}, f.pathTo(&sample))
	global, needy := ibv.Path{LID: 7, ServiceLevel: 4, Port: 2, Global: true, GID: sample.GID, OwnGIDIndex: 3, HopLimit: 255, TrafficClass: 104}, sample
	needy.NeedsGID = true
	require.Equal(t, global, f.pathTo(&needy))
	f.own = needy
	require.Equal(t, global, f.pathTo(&sample))
}
