package progress

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func newThread(t *testing.T) *Thread { return New(func(cause error) { t.Error(cause) }) }

func running(t *testing.T) *Client {
	client := newThread(t).NewClient()
	t.Cleanup(client.Stop)
	return client
}

func descriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(entries)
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

func TestClientsStopSeparately(t *testing.T) {
	var pipe [2]int
	require.NoError(t, unix.Pipe(pipe[:]))
	defer unix.Close(pipe[0])
	thread, ran, before := newThread(t), make(chan string, 4), descriptors(t)
	leaving, staying := thread.NewClient(), thread.NewClient()

	leaving.Lock()
	leaving.After(0, func() { ran <- "on the futex" })
	leaving.Unlock()
	require.Equal(t, "on the futex", <-ran)
	require.Equal(t, before, descriptors(t), "timers alone need no descriptor")

	never := &Timer{Handler: func() { ran <- "timer of a stopped client" }}
	leaving.Lock()
	leaving.Within(time.Hour, never)
	require.NoError(t, leaving.Watch(pipe[0], unix.EPOLLIN, func() { ran <- "watch of a stopped client" }))
	leaving.Unlock()
	leaving.Stop()
	require.NoError(t, unix.Close(pipe[1]))
	staying.Lock()
	require.False(t, never.Pending())
	leaving.Within(0, never)
	staying.After(10*time.Millisecond, func() { ran <- "in epoll" })
	staying.Unlock()
	require.Equal(t, "in epoll", <-ran)
	staying.Stop()
	require.Equal(t, before-1, descriptors(t))
}
