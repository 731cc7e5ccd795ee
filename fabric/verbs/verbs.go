//go:build cgo

package verbs

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/service"
	"dunlin/fabric/sys/dl"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/verbs/ibv"
)

// Fabric implements fabric.Network and fabric.Remote.
type Fabric struct {
	config
	setup  fabric.Setup
	self   fabric.Peer
	own    card
	thread *service.Thread

	device  *ibv.Device
	channel *ibv.Channel
	cq      *ibv.CQ // for every link, in both directions
	srq     *ibv.SRQ
	spare   *ibv.QP // for the first link
	inline  int     // the most data that goes inside a request

	links      []*link // by peer; nil until used
	used       []*link
	byQP       map[uint32]*link
	answered   int           // links that have become ready
	unresolved time.Duration // spent in vain on finding the way to ports
	dialling   int           // links that this side wants, and that are not ready
	spill      mem.Pool      // for frames that wait outside registered memory
	spreading  bool          // an abort
	closed     bool
	errands    sync.WaitGroup // what would hold up the service thread; none starts once it is closed
	aborted    *int           // the status

	buffers
	pins
	sender
	receiver
	mailbox
	health
}

// A link is the traffic with one peer.
type link struct {
	peer    fabric.Peer
	card    card    // empty until it is known
	address uintptr // for datagrams; 0 until one is sent
	qp      *ibv.QP
	closing bool // its goodbye is queued
	ended   bool // for good: what is sent to it is dropped
	handshake
	outbound
	bulk
}

func open(setup fabric.Setup) (fabric.Network, error) {
	c, err := readConfig(setup.Getenv)
	if err != nil {
		return nil, err
	}
	f := &Fabric{
		config: c, setup: setup, self: fabric.Peer(setup.Job.Rank()),
		links: make([]*link, setup.Job.Size()), byQP: map[uint32]*link{},
		pins: pins{limit: memlockLimit(), regions: map[*ibv.Region]struct{}{}},
	}
	dl.WithSignalsBlocked(func() { err = f.openDevice() })
	if err == nil {
		err = f.start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %v: %w", c.port, errors.Join(f.blameLimit(err), f.release()))
	}
	return f, nil
}

func (f *Fabric) openDevice() (err error) {
	if f.device, err = ibv.Open(f.port.Device); err != nil {
		return err
	}
	attr, err := f.device.Port(f.port.Number)
	if err != nil {
		return err
	}
	if f.channel, err = f.device.NewChannel(); err != nil {
		return err
	}
	for _, step := range []func() error{f.mapBuffers, f.openQueues, f.openMailbox, f.tryQP} {
		if err := step(); err != nil {
			return err
		}
	}
	f.own = f.newCard(attr)
	return nil
}

func (f *Fabric) start() (err error) {
	if err := f.setup.Job.Put(cardKey(f.self), f.own.String()); err != nil {
		return err
	}
	if f.thread, err = service.New(); err != nil {
		return err
	}
	if err := errors.Join(f.thread.Watch(int(f.channel.FD), unix.EPOLLIN, f.onChannel), f.thread.Watch(f.device.EventFD(), unix.EPOLLIN, f.onEvents)); err != nil {
		return err
	}
	f.startPulse()
	f.thread.Run(f.setup.Fail)
	return nil
}

func (f *Fabric) linkTo(p fabric.Peer) *link {
	l := f.links[p]
	if l == nil {
		l = &link{peer: p}
		f.links[p], f.used = l, append(f.used, l)
	}
	return l
}

// MaxFrame implements fabric.Fabric.
func (f *Fabric) MaxFrame() int { return bufferSize }

// Bell implements fabric.Fabric.
func (f *Fabric) Wakeup() *futex.Event { return f.setup.Wakeup }

// Flush implements fabric.Batcher. Nothing is held back.
func (f *Fabric) Flush(bool) {}

// Name implements fabric.Carrier.
func (f *Fabric) Name() string { return name }

// Reach implements fabric.Bounded.
func (f *Fabric) Reach() fabric.Reach { return fabric.Reach{Segment: f.port.Segment()} }

// Traffic implements fabric.Carrier.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	f.thread.Lock()
	defer f.thread.Unlock()
	for _, l := range f.used {
		if l.peer != f.self && l.taken > 0 {
			bytes += l.taken
			peers++
		}
	}
	return bytes, peers
}
