// Package tcp is the fabric between hosts that have nothing better: one connection for each pair of
// ranks that talks, made on first use.
//
// The program's thread moves the data. The progress thread makes connections, wakes a sleeping rank,
// sends what the program has left behind, and notices dead hosts. Its lock guards everything but the
// receiving side, which only Poll touches. docs/internals/fabrics.md has the design.
package tcp

import (
	"crypto/rand"
	"fmt"
	"math"
	"net/netip"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/descriptor"
	_ "dunlin/fabric/sys/futex" // so that its methods are inlined here
	"dunlin/fabric/sys/mem"
)

// Options is what a fabric needs from its process.
type Options struct {
	Config
	Control *control.Control
	// Warn prints a message. Any thread may call it.
	Warn func(string)
}

// Fabric implements fabric.Fabric and fabric.Memory.
type Fabric struct {
	*control.Member
	options  Options
	job      fabric.Job
	self     fabric.Peer
	host     string
	secret   secret
	sockets  int       // an epoll descriptor for the links
	interJob *InterJob // nil in the fabric for the job's own ranks

	listeners  []*listener
	unverified []*answer // have not shown that they belong to the job; oldest first
	handshakes map[*handshake]bool
	paths      map[int]netip.Addr // by host: the address that worked last
	watched    map[netip.Addr]bool
	answered   map[[2]netip.Addr]*handshake // the watches that others have set, by their two ends
	closing    bool

	links map[fabric.Peer]*link
	open  atomic.Int32 // links with a socket
	sender
	receiver
}

// A link is the traffic with one peer.
type link struct {
	peer  fabric.Peer
	host  string
	fd    int   // -1 until it is connected, and after its end; only Poll and Close close it
	dial  *dial // while this side is connecting
	ended error // why it carries nothing more; nil until then
	// released is set while a peer does not hold this job.
	released atomic.Bool
	idleClosing
	outbound
	inbound
}

const secretKey = "dunlin-secret"

// Open listens for the other ranks. Every rank of the job calls it.
func Open(job fabric.Job, options Options) (*Fabric, error) {
	f := newFabric(job, options)
	if err := f.start(); err != nil {
		f.Leave()
		return nil, fmt.Errorf("cannot set up TCP: %w", err)
	}
	return f, nil
}

func newFabric(job fabric.Job, options Options) *Fabric {
	f := &Fabric{
		options: options, job: job, self: fabric.Peer(job.Rank()),
		handshakes: map[*handshake]bool{}, paths: map[int]netip.Addr{}, watched: map[netip.Addr]bool{}, links: map[fabric.Peer]*link{},
		answered: map[[2]netip.Addr]*handshake{},
	}
	f.Member = options.Control.Join(control.Transport{
		Drop: f.drop, AbortConnected: f.abortConnected, AbortPeer: f.abortPeer,
		WatchHost: f.watchHost, Connecting: f.connecting, SayGoodbye: f.sayGoodbye,
	})
	return f
}

// prepare returns the contact of a fabric that listens, and takes no call yet.
func (f *Fabric) prepare() (_ contact, err error) {
	f.host, _ = os.Hostname() // only messages need it
	f.scratch, f.stalled = make([]byte, scratchSize), map[*link]bool{}
	f.flushTimer.Handler, f.wake = f.flushInBackground, f.wakeSleeper
	f.polls.Store(math.MaxUint32 - 2*lookEvery) // just below the wrap, so that every test crosses it
	if f.sockets, err = descriptor.AboveStdio(unix.EpollCreate1(unix.EPOLL_CLOEXEC)); err != nil {
		return contact{}, os.NewSyscallError("epoll_create1", err)
	}
	return f.listen()
}

func (f *Fabric) start() error {
	own, err := f.prepare()
	if err != nil {
		return err
	}
	if err := f.meet(own); err != nil {
		return err
	}
	if err := f.takeCalls(); err != nil { // only now, since a caller is checked against the secret
		return err
	}
	return f.WatchPeers(f.options.deadAfter)
}

// meet publishes this rank's contact, and learns the job's secret.
func (f *Fabric) meet(own contact) error {
	if err := f.job.Put(contactKey(f.self), own.String()); err != nil {
		return err
	}
	if f.self == 0 {
		if err := f.job.Put(secretKey, rand.Text()); err != nil {
			return err
		}
	}
	if err := f.job.Barrier(); err != nil {
		return err
	}
	text, err := f.job.Get(0, secretKey)
	f.Thread.Lock()
	defer f.Thread.Unlock()
	f.secret = secret(text)
	return err
}

func (f *Fabric) linkTo(p fabric.Peer) *link {
	l := f.links[p]
	if l == nil {
		l = &link{peer: p, fd: -1}
		f.links[p] = l
	}
	return l
}

// Connect implements fabric.Fabric. Frames wait in the link's buffer until there is a connection.
func (f *Fabric) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	if p == f.self {
		return fabric.Endpoint{MaxFrame: maxFrame}, f.connect(p)
	}
	return fabric.Endpoint{MaxFrame: maxFrame, CostlyFrames: true, Bulk: fabric.ByPut, Memory: f}, f.connect(p)
}

func (f *Fabric) connect(p fabric.Peer) error {
	f.Thread.Lock()
	l := f.linkTo(p)
	needed := p != f.self && l.unconnected()
	f.Thread.Unlock()
	if !needed {
		return nil
	}
	theirs, err := f.lookUp(p)
	if err != nil {
		return err
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	if l.unconnected() && l.dial == nil {
		l.host = theirs.host
		l.dial = &dial{Fabric: f, purpose: forData, peer: p, contact: theirs}
		l.dial.start()
	}
	return nil
}

func (l *link) unconnected() bool { return l.fd < 0 && l.ended == nil }

// establish gives a link the socket of a finished handshake.
func (f *Fabric) establish(l *link, h *handshake) {
	h.release()
	if l.dial != nil {
		l.dial.cancel()
	}
	l.fd, l.dial = h.fd, nil
	f.open.Add(1)
	f.relax(l.fd)
	f.epollControl(unix.EPOLL_CTL_ADD, l, unix.EPOLLIN)
	if f.flush(l); f.interJob != nil {
		f.interJob.onConnect(l)
	}
	f.Wakeup().Wake()
}

func (f *Fabric) epollControl(operation int, l *link, events uint32) {
	if err := unix.EpollCtl(f.sockets, operation, l.fd, &unix.EpollEvent{Events: events, Fd: l.peer}); err != nil {
		f.lose(l.peer, l.host, os.NewSyscallError("epoll_ctl", err))
	}
}

// end closes a link for good. Its transfers fail with the cause, and what is sent to it afterwards is dropped.
func (f *Fabric) end(l *link, cause error) {
	if l.dial != nil {
		l.dial.cancel()
	}
	l.dial, l.ended = nil, cause
	f.dropOutput(l)
	f.failAll(&l.rooms, cause)
	f.hangUpSocket(l)
}

func (f *Fabric) hangUpSocket(l *link) {
	if l.fd >= 0 {
		if f.epollControl(unix.EPOLL_CTL_DEL, l, 0); f.interJob != nil {
			f.interJob.onDisconnect(l)
		}
		_ = unix.Shutdown(l.fd, unix.SHUT_WR) // a forked child's copy would keep the peer waiting
		unix.Close(l.fd)
		f.open.Add(-1)
	}
	l.fd = -1
	f.Wakeup().Wake()
}

// Capabilities implements fabric.Fabric.
func (f *Fabric) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: maxFrame, Network: true, Flush: f.flushBatch}
}

// Name implements fabric.Fabric.
func (f *Fabric) Name() string { return "tcp" }

// Traffic implements fabric.Fabric.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	for _, l := range f.links {
		if l.peer != f.self && l.taken > 0 {
			bytes += l.taken
			peers++
		}
	}
	return bytes, peers
}

func release(pool *mem.Pool, block *[]byte) {
	if *block != nil {
		pool.Put(*block)
		*block = nil
	}
}
