//go:build cgo

package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/driver"
	"dunlin/fabric/sys/dl"
	_ "dunlin/fabric/sys/futex" // so that its methods are inlined here
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/verbs/ibv"
)

// Fabric implements fabric.Fabric and fabric.Memory.
type Fabric struct {
	*control.Member
	config
	setup driver.Setup
	self  fabric.Peer
	own   contact

	device  *ibv.Device
	channel *ibv.Channel
	cq      *ibv.CQ // for every link, in both directions
	srq     *ibv.SRQ
	freeQP  *ibv.QP // for the first link
	inline  int     // the most data that goes inside a request

	links      []*link // by peer; nil until used
	used       []*link
	byQP       map[uint32]*link
	answered   int           // links that have become ready
	unresolved time.Duration // spent in vain on finding the way to ports
	dialling   int           // links that this side wants, and that are not ready
	spill      mem.Pool      // for frames that wait outside registered memory
	closing    bool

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
	contact contact // empty until it is known
	address uintptr // for datagrams; 0 until one is sent
	qp      *ibv.QP
	closing bool  // its goodbye is queued
	ended   bool  // for good: what is sent to it is dropped
	cause   error // with which its transfers then fail
	dropped bool  // the peer is lost, so its frames are discarded too
	handshake
	outbound
	bulk
}

func open(setup driver.Setup) (fabric.Fabric, error) {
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
	f.own = f.newContact(attr)
	return nil
}

func (f *Fabric) start() error {
	if err := f.setup.Job.Put(contactKey(f.self), f.own.String()); err != nil {
		return err
	}
	f.Member = f.setup.Control.Join(control.Transport{
		Drop: f.drop, AbortPeer: f.abortPeer, Heartbeat: f.heartbeat, Connecting: f.connecting, SayGoodbye: f.sayGoodbye,
	})
	f.Thread.Lock()
	err := errors.Join(f.Thread.Watch(int(f.channel.FD), unix.EPOLLIN, f.onChannel), f.Thread.Watch(f.device.EventFD(), unix.EPOLLIN, f.onEvents))
	f.Thread.Unlock()
	if err = cmp.Or(err, f.WatchPeers(f.deadAfter)); err != nil {
		f.Leave()
	}
	return err
}

func (f *Fabric) linkTo(p fabric.Peer) *link {
	l := f.links[p]
	if l == nil {
		l = &link{peer: p}
		f.links[p], f.used = l, append(f.used, l)
	}
	return l
}

// Name implements fabric.Fabric.
func (f *Fabric) Name() string { return name }

// Capabilities implements fabric.Fabric.
func (f *Fabric) Capabilities() fabric.Capabilities {
	return fabric.Capabilities{MaxFrame: bufferSize, Network: true, OneSided: f, Reach: fabric.Reach{Segment: f.port.Segment()}}
}

// Traffic implements fabric.Fabric.
func (f *Fabric) Traffic() (bytes int64, peers int) {
	f.Thread.Lock()
	defer f.Thread.Unlock()
	for _, l := range f.used {
		if l.peer != f.self && l.taken > 0 {
			bytes += l.taken
			peers++
		}
	}
	return bytes, peers
}
