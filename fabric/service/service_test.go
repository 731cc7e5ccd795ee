package service

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func running(t *testing.T) *Thread {
	thread, err := New()
	require.NoError(t, err)
	thread.Run(func(cause error) { t.Error(cause) })
	t.Cleanup(thread.Stop)
	return thread
}

func TestTimersExpireInOrder(t *testing.T) {
	thread, expired := running(t), make(chan string, 4)
	timer := func(name string) *Timer { return &Timer{Handler: func() { expired <- name }} }
	first, second, third, never := timer("first"), timer("second"), timer("third"), timer("never")
	thread.Lock()
	thread.Within(time.Hour, second)
	thread.Within(0, never)
	thread.Within(0, first)
	thread.Within(time.Hour, first)
	thread.Within(time.Millisecond, second)
	thread.Within(2*time.Millisecond, third)
	thread.Cancel(never)
	thread.Unlock()
	require.Equal(t, []string{"first", "second", "third"}, []string{<-expired, <-expired, <-expired})
}

func TestWatch(t *testing.T) {
	thread, ready := running(t), make(chan string, 2)
	var pipe [2]int
	require.NoError(t, unix.Pipe(pipe[:]))
	defer unix.Close(pipe[0])
	thread.Lock()
	for _, name := range []string{"replaced", "handler"} {
		require.NoError(t, thread.Watch(pipe[0], unix.EPOLLIN, func() {
			ready <- name
			thread.Forget(pipe[0])
			thread.After(time.Millisecond, func() { ready <- "quiet" })
		}))
	}
	thread.Unlock()
	require.NoError(t, unix.Close(pipe[1]))
	require.Equal(t, []string{"handler", "quiet"}, []string{<-ready, <-ready})
}
