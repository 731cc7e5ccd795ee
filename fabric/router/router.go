// Package router makes one fabric of several: a near one for the peers that it reaches, and networks
// for the rest. A job on one host does without it.
package router

import (
	"errors"
	"slices"
	"sync/atomic"

	"dunlin/fabric"
	"dunlin/fabric/ring"
	"dunlin/fabric/sys/futex"
)

// Config says which fabric serves which peer. All the fabrics ring Bell.
type Config struct {
	Wakeup *futex.Event
	// Near serves the peers that it Reaches. Both may be nil.
	Near    fabric.Fabric
	Reaches func(fabric.Peer) bool
	// Choose returns the network for any other peer, which must have been added. It is asked when the
	// peer is first used, so the peer may be of any number.
	Choose func(fabric.Peer) (fabric.Network, error)
}

// A Router implements fabric.Fabric, fabric.Direct and fabric.Batcher.
type Router struct {
	config   Config
	networks atomic.Pointer[[]*network] // best first; Abort reads it from any thread
	routes   []route                    // by peer
	polls    uint
	turns    uint // polls of the networks
	listener listener
}

type network struct {
	fabric.Network
	spare bool
}

// A route is empty until its peer is used.
type route struct {
	fabric.Fabric
	direct fabric.Direct // nil for the near fabric
}

// New returns a router with no network yet.
func New(config Config) *Router {
	r := &Router{config: config}
	r.networks.Store(new([]*network))
	return r
}

// Add gives the router another network, at any time. One that comes late must not have a smaller MaxFrame.
func (r *Router) Add(n fabric.Network) {
	r.networks.Store(new(append(slices.Clone(r.all()), &network{Network: n, spare: len(r.all()) > 0})))
}

func (r *Router) all() []*network { return *r.networks.Load() }

// find fills in a peer's route.
func (r *Router) find(p fabric.Peer) error {
	if missing := int(p) + 1 - len(r.routes); missing > 0 {
		r.routes = append(r.routes, make([]route, missing)...)
	}
	if r.routes[p].Fabric != nil {
		return nil
	}
	if r.config.Near != nil && r.config.Reaches(p) {
		r.routes[p].Fabric = r.config.Near
		return nil
	}
	chosen, err := r.config.Choose(p)
	if err != nil {
		return err
	}
	for _, n := range r.all() {
		n.spare = n.spare && n.Network != chosen
	}
	r.routes[p] = route{chosen, chosen}
	return nil
}

// Connect implements fabric.Fabric.
func (r *Router) Connect(p fabric.Peer) error {
	if err := r.find(p); err != nil {
		return err
	}
	return r.routes[p].Connect(p)
}

// Connected reports whether every network's calls to its peers have been answered.
func (r *Router) Connected() bool {
	return !slices.ContainsFunc(r.all(), func(n *network) bool { return !n.Connected() })
}

// MaxFrame implements fabric.Fabric.
func (r *Router) MaxFrame() int {
	var sizes []int
	if r.config.Near != nil {
		sizes = append(sizes, r.config.Near.MaxFrame())
	}
	for _, n := range r.all() {
		sizes = append(sizes, n.MaxFrame())
	}
	return slices.Min(sizes)
}

// NearFrame is the largest frame for the peers whose DirectFrame is 0, which a network's limit does not bind.
func (r *Router) NearFrame() int {
	if r.config.Near == nil {
		return r.MaxFrame()
	}
	return r.config.Near.MaxFrame()
}

// Link returns the near fabric's rings to a peer, or nil.
func (r *Router) Link(p fabric.Peer) *ring.Link {
	if near, ok := r.config.Near.(interface{ Link(fabric.Peer) *ring.Link }); ok {
		return near.Link(p)
	}
	return nil
}

// Reserve implements fabric.Fabric.
func (r *Router) Reserve(p fabric.Peer, n int) []byte { return r.routes[p].Reserve(p, n) }

// Commit implements fabric.Fabric.
func (r *Router) Commit(p fabric.Peer) { r.routes[p].Commit(p) }

// Flush implements fabric.Batcher.
func (r *Router) Flush(moreLikely bool) {
	for _, n := range r.all() {
		n.Flush(moreLikely)
	}
}

// DirectFrame implements fabric.Direct. It leaves a peer that has no route for Connect to report.
func (r *Router) DirectFrame(p fabric.Peer) int {
	if r.find(p) != nil || r.routes[p].direct == nil {
		return 0
	}
	return r.routes[p].direct.DirectFrame(p)
}

// Expect implements fabric.Direct.
func (r *Router) Expect(p fabric.Peer, room []byte, done fabric.Completion) uint64 {
	return r.routes[p].direct.Expect(p, room, done)
}

// Deliver implements fabric.Direct.
func (r *Router) Deliver(p fabric.Peer, data []byte, ticket uint64, done fabric.Completion) {
	r.routes[p].direct.Deliver(p, data, ticket, done)
}

// Via returns the fabric that serves a peer, for what only some fabrics can do.
func (r *Router) Via(p fabric.Peer) (fabric.Fabric, error) {
	err := r.find(p)
	return r.routes[p].Fabric, err
}

// Bell implements fabric.Fabric.
func (r *Router) Wakeup() *futex.Event { return r.config.Wakeup }

// Abort implements fabric.Fabric.
func (r *Router) Abort(status int) {
	if r.config.Near != nil {
		r.config.Near.Abort(status)
	}
	for _, n := range r.all() {
		n.Abort(status)
	}
}

// Close implements fabric.Fabric. Every rank closes its networks in the same order, since each may wait
// for its peers. The near fabric goes last, because the bell is its own.
func (r *Router) Close() (err error) {
	for _, n := range r.all() {
		err = errors.Join(err, n.Close())
	}
	if r.config.Near != nil {
		err = errors.Join(err, r.config.Near.Close())
	}
	return err
}
