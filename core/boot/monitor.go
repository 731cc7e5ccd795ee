package boot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dunlin/fabric/sys/procfs"

	"golang.org/x/sys/unix"
)

// monitorGrace is the time in which the launcher, or an abort, may end the job in a better way.
const monitorGrace = 4 * time.Second

// A peerMonitor tells a rank that the next one on its host has died. The core learns that, and the cause, from a
// pidfd. This is for ranks in PID namespaces of their own, and for kernels without pidfds.
//
// Each rank listens on an abstract socket, where the previous one's connection waits. A rank that ends
// properly first sends a byte.
type peerMonitor struct {
	listener   int
	connecting sync.Once
	closing    sync.Once
	ending     atomic.Bool // this rank is ending, so the next one may
}

func monitorKey(rank int) string { return fmt.Sprint("dunlin-monitor-", rank) }

// listenForMonitor must come before a barrier. If it fails, the entry names no socket and the job runs all the same.
func (f *foreignJob) listenForMonitor() error {
	if f.watch.Token == "" || f.Size() == 1 {
		return nil
	}
	name := "@dunlin-monitor-" + rand.Text()
	listener, err := unixSocket()
	if f.monitor = (&peerMonitor{listener: listener}); err != nil ||
		errors.Join(unix.Bind(listener, &unix.SockaddrUnix{Name: name}), unix.Listen(listener, 1), unix.SetNonblock(listener, true)) != nil {
		name = ""
	}
	return f.Put(monitorKey(f.Rank()), strings.Join([]string{procfs.Namespace("pid"), procfs.Namespace("net"), name}, ","))
}

// connectMonitor follows a barrier, and needs the layout. Another barrier follows, so the next rank cannot have finalized.
func (f *foreignJob) connectMonitor() {
	next := (f.Rank() + 1) % f.Size()
	for f.Host(next) != f.Host(f.Rank()) {
		next = (next + 1) % f.Size()
	}
	if next == f.Rank() {
		return
	}
	entry, _ := f.Get(next, monitorKey(next))
	theirs := strings.Split(entry, ",")
	if len(theirs) != 3 || theirs[2] == "" || theirs[1] != procfs.Namespace("net") || theirs[0] == procfs.Namespace("pid") && hasPidfds() {
		return
	}
	socket, err := unixSocket()
	if err != nil {
		return
	}
	// Without /proc, a refusal may only mean another network namespace.
	if err := connectToOwnUser(socket, theirs[2]); err != nil && (!errors.Is(err, unix.ECONNREFUSED) || theirs[1] == "") {
		unix.Close(socket)
		return
	}
	go f.monitorPeer(socket, next)
}

func hasPidfds() bool {
	fd, err := unix.PidfdOpen(unix.Getpid(), 0)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}

func (f *foreignJob) monitorPeer(socket, rank int) {
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Read(socket, make([]byte, 1))
	}
	if unix.Close(socket); n == 1 || errors.Is(err, unix.EBADF) {
		return
	}
	if pause(monitorGrace); !f.monitor.ending.Load() {
		host, _ := os.Hostname()
		f.endJob(fmt.Sprintf("cannot talk to rank %d on %s: it has ended without MPI_Finalize", rank, host))
	}
}

// release is for a rank that ends properly, or by an abort. The monitor may be nil.
func (l *peerMonitor) release() {
	if l == nil {
		return
	}
	l.ending.Store(true)
	l.closing.Do(func() {
		for {
			previous, _, err := unix.Accept4(l.listener, unix.SOCK_CLOEXEC)
			if err != nil {
				break
			}
			_ = unix.Send(previous, []byte{0}, unix.MSG_NOSIGNAL) // it may have ended
			unix.Close(previous)
		}
		unix.Close(l.listener)
	})
}
