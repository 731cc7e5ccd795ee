package shm_test

import (
	"bytes"
	"crypto/rand"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/mem"
)

type helper func()

func (h helper) AskForHelp(fabric.Peer) { h() }

func TestPullWithAnyTimingOfHelp(t *testing.T) {
	fabrics := open(t, 2)
	sender, receiver := fabrics[0].(*shm.Fabric), fabrics[1].(*shm.Fabric)
	require.NoError(t, sender.Connect(1))
	require.NoError(t, receiver.Connect(0))
	receiver.AllowCopies()
	require.False(t, receiver.Copies(0))
	sender.AllowCopies()
	require.True(t, receiver.Copies(0))

	var helpers sync.WaitGroup
	help, data := func() { sender.Help(1) }, make([]byte, 100_001)
	for _, ask := range []helper{func() {}, help, func() { helpers.Go(help) }} {
		for range 50 {
			room := make([]byte, len(data))
			_, _ = rand.Read(data)
			require.True(t, receiver.Pull(0, room, mem.Addr(data), ask))
			require.True(t, bytes.Equal(data, room))
			clear(room)
			help()
			helpers.Wait()
			require.Equal(t, len(room), bytes.Count(room, []byte{0}), "late help changes nothing")
		}
	}
	runtime.KeepAlive(data)
	carried, _ := sender.Traffic()
	require.EqualValues(t, 150*len(data), carried)
	require.False(t, receiver.Pull(0, data, 4096, helper(help)))
}
