package fabrictest_test

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/fabrictest"
)

// minimal is the least that a fabric can be, to copy from. It sends each frame as a datagram on a Unix socket,
// after a header of two words: the sender, and an abort's status plus 1. It does not check who sends, as a real one must.
type minimal struct {
	*control.Member
	key   [16]byte
	self  fabric.Peer
	inbox int // a socket
	room  []byte
	links map[fabric.Peer]*link // under Thread's lock, as is all that they hold
}

type link struct {
	socket int
	unsent []byte // a frame that the socket had no room for
	bytes  int64
	lost   bool
}

const name = "minimal"

const header, maxFrame = 8, 8 << 10

var Driver = driver.Driver{Name: name, Probe: probe, Open: open}

// probe keeps the fabric out of jobs that do not name it. They would prefer it to TCP, and it reaches only one host.
func probe(getenv func(string) string) (uses string, _ error) {
	if !strings.Contains(getenv("DUNLIN_FABRICS"), name) {
		return "", driver.ErrNoDevice
	}
	return "Unix sockets", nil
}

func open(setup driver.Setup) (_ fabric.Fabric, err error) {
	f := &minimal{key: setup.JobKey, self: fabric.Peer(setup.Job.Rank()), room: make([]byte, header+maxFrame), links: map[fabric.Peer]*link{}}
	if f.inbox, err = f.socket(unix.Bind, f.self); err != nil {
		return nil, err
	}
	f.Member = setup.Control.Join(control.Transport{Drop: f.drop, AbortPeer: f.abortPeer, SayGoodbye: f.allSent})
	f.Thread.Lock()
	defer f.Thread.Unlock()
	return f, f.Thread.Watch(f.inbox, unix.EPOLLIN|unix.EPOLLET, f.Wakeup().Wake)
}

func (f *minimal) socket(attach func(int, unix.Sockaddr) error, p fabric.Peer) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		if err = attach(fd, &unix.SockaddrUnix{Name: fmt.Sprintf("@%s-%x-%d", name, f.key, p)}); err != nil {
			unix.Close(fd)
			fd = -1
		}
	}
	return fd, err
}

func (f *minimal) datagram(length int, abort uint32) []byte {
	data := make([]byte, header+length, header+maxFrame)
	binary.NativeEndian.PutUint32(data, uint32(f.self))
	binary.NativeEndian.PutUint32(data[4:], abort)
	return data
}

func (f *minimal) Name() string { return name }

func (f *minimal) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: maxFrame, Network: true}
}

func (f *minimal) Connect(p fabric.Peer) (_ fabric.Endpoint, err error) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	if l := f.linkTo(p); l.socket < 0 && !l.lost {
		l.socket, err = f.socket(unix.Connect, p)
	}
	return fabric.Endpoint{MaxFrame: maxFrame, CostlyFrames: true}, err
}

func (f *minimal) linkTo(p fabric.Peer) *link {
	if f.links[p] == nil {
		f.links[p] = &link{socket: -1}
	}
	return f.links[p]
}

// Reserve keeps the lock for Commit.
func (f *minimal) Reserve(p fabric.Peer, n int) []byte {
	f.Thread.Lock()
	if l := f.links[p]; l.unsent == nil && !l.lost {
		l.unsent, l.bytes = f.datagram(n, 0), l.bytes+int64(header+n)
		return l.unsent[header:]
	}
	f.Thread.Unlock()
	return nil
}

func (f *minimal) Commit(p fabric.Peer) {
	f.send(p)
	f.Thread.Unlock()
}

// send leaves a frame that does not fit to the progress thread.
func (f *minimal) send(p fabric.Peer) {
	l := f.links[p]
	_, err := unix.Write(l.socket, l.unsent)
	if errors.Is(err, unix.EAGAIN) {
		if err = f.Thread.Watch(l.socket, unix.EPOLLOUT, func() { f.send(p) }); err == nil {
			return
		}
	}
	if err != nil {
		f.Lost(p, fabric.Symptom{Cause: fmt.Errorf("cannot talk to rank %d: %w", p, err)})
	}
	l.unsent = nil
	f.Thread.Forget(l.socket)
	f.Wakeup().Wake()
}

func (f *minimal) Poll(h fabric.Handler) int {
	for {
		n, err := unix.Read(f.inbox, f.room)
		if err != nil {
			f.Deliver(h)
			return 0
		}
		from, abort := fabric.Peer(binary.NativeEndian.Uint32(f.room)), binary.NativeEndian.Uint32(f.room[4:])
		if l := f.links[from]; abort != 0 {
			f.HeardAbort(int(abort - 1))
		} else if l == nil || !l.lost {
			h.Frame(from, f.room[header:n])
			return 1
		}
	}
}

func (f *minimal) Traffic() (bytes int64, peers int) {
	for p, l := range f.links {
		if p != f.self && l.bytes > 0 {
			bytes, peers = bytes+l.bytes, peers+1
		}
	}
	return bytes, peers
}

func (f *minimal) drop(p fabric.Peer, _ error) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.linkTo(p)
	l.lost, l.unsent = true, nil
	f.Thread.Forget(l.socket)
}

func (f *minimal) abortPeer(p fabric.Peer, status int) {
	if fd, err := f.socket(unix.Connect, p); err == nil {
		_, _ = unix.Write(fd, f.datagram(0, uint32(status)+1)) // the launcher ends a rank that misses it
		unix.Close(fd)
	}
}

func (f *minimal) allSent() bool {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Values(f.links)), func(l *link) bool { return l.unsent != nil })
}

func (f *minimal) Close() error {
	f.Drain(f)
	for _, l := range f.links {
		unix.Close(l.socket)
	}
	return unix.Close(f.inbox)
}

func TestMinimalFabric(t *testing.T) {
	fabrictest.Run(t, func(t *testing.T, size int) (ranks []fabrictest.Rank) {
		setup := driver.Setup{JobKey: [16]byte([]byte(rand.Text()))}
		for _, job := range boot.InProcess(size) {
			setup.Job, setup.Control = job, fabrictest.NewControl(t, job, nil)
			f, err := Driver.Open(setup)
			require.NoError(t, err)
			ranks = append(ranks, fabrictest.Rank{Fabric: f, Control: setup.Control})
		}
		return ranks
	})
}
