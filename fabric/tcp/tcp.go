// Package tcp is the fabric between hosts that have nothing better: one connection for each pair of
// ranks that talks, made on first use.
//
// The program's thread moves the data. The service thread makes connections, wakes a sleeping rank,
// sends what the program has left behind, and notices dead hosts. Its lock guards everything but the
// receiving side, which only Poll touches. docs/network.md has the protocol and the threat model.
package tcp

import (
	"crypto/rand"
	"fmt"
	"math"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/service"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// Options is what a fabric needs from its process.
type Options struct {
	Config
	// Bell is the one that the rank sleeps on.
	Wakeup *futex.Event
	// Fail ends the job, and Warn prints a message. They are called in the background, since the program
	// may not call MPI for hours.
	Fail func(error)
	Warn func(string)
}

// Fabric implements fabric.Fabric, fabric.Direct and fabric.Batcher.
type Fabric struct {
	options Options
	job     fabric.Job
	self    fabric.Peer
	host    string
	secret  secret
	thread  *service.Thread
	sockets int     // an epoll descriptor for the links
	guests  *Guests // nil in the fabric for the job's own ranks

	listeners  []*listener
	strangers  []*answer // have not shown that they belong to the job; oldest first
	handshakes map[*handshake]bool
	paths      map[int]netip.Addr // by host: the address that worked last
	watched    map[netip.Addr]bool
	answered   map[[2]netip.Addr]*handshake // the watches that others have set, by their two ends
	failing    bool
	closing    bool
	closed     bool
	errands    sync.WaitGroup // what would hold up the service thread; none starts once it is closed
	herald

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
	ended bool
	// released is set while a guest does not hold this job.
	released atomic.Bool
	resting
	outbound
	inbound
}

const secretKey = "dunlin-secret"

// Open listens for the other ranks. Every rank of the job calls it.
func Open(job fabric.Job, options Options) (*Fabric, error) {
	f := newFabric(job, options)
	if err := f.start(); err != nil {
		return nil, fmt.Errorf("cannot set up TCP: %w", err)
	}
	return f, nil
}

func newFabric(job fabric.Job, options Options) *Fabric {
	return &Fabric{
		options: options, job: job, self: fabric.Peer(job.Rank()),
		handshakes: map[*handshake]bool{}, paths: map[int]netip.Addr{}, watched: map[netip.Addr]bool{}, links: map[fabric.Peer]*link{},
		answered: map[[2]netip.Addr]*handshake{},
	}
}

// prepare returns the card of a fabric whose thread can run.
func (f *Fabric) prepare() (_ card, err error) {
	f.host, _ = os.Hostname() // only messages need it
	f.scratch, f.stalled = make([]byte, scratchSize), map[*link]bool{}
	f.backstop.Handler, f.wake = f.takeOver, f.wakeSleeper
	f.polls.Store(math.MaxUint32 - 2*lookEvery) // just below the wrap, so that every test crosses it
	if f.thread, err = service.New(); err != nil {
		return card{}, err
	}
	if f.sockets, err = service.Own(unix.EpollCreate1(unix.EPOLL_CLOEXEC)); err != nil {
		return card{}, os.NewSyscallError("epoll_create1", err)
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
	if err := f.watchNextHost(); err != nil {
		return err
	}
	f.thread.Run(f.options.Fail)
	return nil
}

// meet publishes this rank's card, and learns the job's secret.
func (f *Fabric) meet(own card) error {
	if err := f.job.Put(cardKey(f.self), own.String()); err != nil {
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
func (f *Fabric) Connect(p fabric.Peer) error {
	f.thread.Lock()
	l := f.linkTo(p)
	needed := p != f.self && l.unconnected()
	f.thread.Unlock()
	if !needed {
		return nil
	}
	theirs, err := f.lookUp(p)
	if err != nil {
		return err
	}
	f.thread.Lock()
	defer f.thread.Unlock()
	if l.unconnected() && l.dial == nil {
		l.host = theirs.host
		l.dial = &dial{Fabric: f, purpose: forData, peer: p, card: theirs}
		l.dial.start()
	}
	return nil
}

func (l *link) unconnected() bool { return l.fd < 0 && !l.ended }

// establish gives a link the socket of a finished handshake.
func (f *Fabric) establish(l *link, h *handshake) {
	h.release()
	if l.dial != nil {
		l.dial.cancel()
	}
	l.fd, l.dial = h.fd, nil
	f.open.Add(1)
	f.relax(l.fd)
	f.control(unix.EPOLL_CTL_ADD, l, unix.EPOLLIN)
	if f.flush(l); f.guests != nil {
		f.guests.welcome(l)
	}
	f.options.Wakeup.Wake()
}

func (f *Fabric) control(operation int, l *link, events uint32) {
	if err := unix.EpollCtl(f.sockets, operation, l.fd, &unix.EpollEvent{Events: events, Fd: l.peer}); err != nil {
		f.lose(l.peer, l.host, 0, os.NewSyscallError("epoll_ctl", err))
	}
}

// end closes a link for good. What is sent to it afterwards is dropped.
func (f *Fabric) end(l *link) {
	f.dropOutput(l)
	f.hangUpSocket(l)
	l.dial, l.ended = nil, true
}

func (f *Fabric) hangUpSocket(l *link) {
	if l.fd >= 0 {
		if f.control(unix.EPOLL_CTL_DEL, l, 0); f.guests != nil {
			f.guests.dismiss(l)
		}
		_ = unix.Shutdown(l.fd, unix.SHUT_WR) // a forked child's copy would keep the peer waiting
		unix.Close(l.fd)
		f.open.Add(-1)
	}
	l.fd = -1
	f.options.Wakeup.Wake()
}

// MaxFrame implements fabric.Fabric.
func (f *Fabric) MaxFrame() int { return maxFrame }

// Bell implements fabric.Fabric.
func (f *Fabric) Wakeup() *futex.Event { return f.options.Wakeup }

// Name implements fabric.Carrier.
func (f *Fabric) Name() string { return "tcp" }

// Traffic implements fabric.Carrier.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	f.thread.Lock()
	defer f.thread.Unlock()
	for _, l := range f.links {
		if l.peer != f.self && l.taken > 0 {
			bytes += l.taken
			peers++
		}
	}
	return bytes, peers
}

// A fifo is a queue that stops allocating once it has reached its greatest length.
type fifo[T any] struct {
	items []T
	first int
}

func (q *fifo[T]) len() int  { return len(q.items) - q.first }
func (q *fifo[T]) front() *T { return &q.items[q.first] }

func (q *fifo[T]) push(item T) {
	if q.first > 0 && q.first >= q.len() {
		q.items, q.first = q.items[:copy(q.items, q.items[q.first:])], 0
	}
	q.items = append(q.items, item)
}

func (q *fifo[T]) pop() (item T) {
	item, q.items[q.first] = q.items[q.first], item
	q.first++
	return item
}

// A loan is what remains of a buffer of the program's, for direct data.
type loan struct {
	data []byte
	done fabric.Completion
}

func release(pool *mem.Pool, block *[]byte) {
	if *block != nil {
		pool.Put(*block)
		*block = nil
	}
}
