package shm_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/shm"
)

type outcome struct{ err error }

func (o *outcome) Complete(err error) { o.err = err }

func TestGetWithAnyTimingOfHelp(t *testing.T) {
	fabrics := open(t, 2)
	sender, receiver := fabrics[0].(*shm.Fabric), fabrics[1].(*shm.Fabric)
	data := make([]byte, 1<<20+1)
	source := fabric.Region{Use: fabric.Source, Buffer: data, Peer: 1}
	require.Equal(t, fabric.InFrames, connect(t, sender, 1).Bulk)
	sender.AllowCopies()
	require.Equal(t, fabric.ByGet, connect(t, sender, 1).Bulk)
	key, _ := sender.Expose(source)
	require.False(t, key.Valid(), "the receiver takes no part yet")
	receiver.AllowCopies()
	connect(t, receiver, 0)
	key, _ = sender.Expose(source)
	get := func(room []byte, key fabric.Key) error {
		done := outcome{errors.New("it has not finished")}
		receiver.Move(fabric.Transfer{Peer: 0, Key: key, Local: room, Get: true, PeerIdle: true, Done: &done})
		return done.err
	}

	copies, helped := 0, 0
	for deadline := time.Now().Add(time.Minute); copies < 150 || helped == 0; copies++ {
		require.True(t, time.Now().Before(deadline), "the sender has never helped")
		var polling sync.WaitGroup
		var over atomic.Bool
		room := make([]byte, len(data))
		_, _ = rand.Read(data)
		if copies%3 != 0 {
			polling.Go(func() {
				for !over.Load() {
					helped += sender.Poll(control.Discard{})
				}
			})
		}
		require.NoError(t, get(room, key))
		require.True(t, bytes.Equal(data, room))
		clear(room)
		over.Store(true)
		polling.Wait()
		require.Zero(t, sender.Poll(control.Discard{}))
		require.True(t, sender.Capabilities().Inbox.Quiet())
		require.Equal(t, len(room), bytes.Count(room, []byte{0}), "late help changes nothing")
	}
	carried, _ := sender.Traffic()
	require.EqualValues(t, copies*len(data), carried)
	require.ErrorIs(t, get(data, fabric.Key{4096}), fabric.ErrUseFrames)
}
