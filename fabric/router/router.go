// Package router makes one fabric of several: a near one for the peers that it reaches, and networks
// for the rest. A job on one host does without it.
package router

import (
	"errors"
	"math"

	"dunlin/fabric"
	"dunlin/fabric/control"
	"dunlin/fabric/sys/futex"
)

// Config says which fabric serves which peer.
type Config struct {
	// Control is the one that all the fabrics have joined.
	Control *control.Control
	// Near serves the peers that it Reaches. Both may be nil.
	Near    fabric.Fabric
	Reaches func(fabric.Peer) bool
	// Choose returns the network for any other peer, which must have been added. It is asked when the
	// peer is first used, so the peer may be of any number.
	Choose func(fabric.Peer) (fabric.Fabric, error)
}

// A Router implements fabric.Fabric.
type Router struct {
	config   Config
	networks []*network      // best first
	flushes  []func(bool)    // of those that hold frames back
	routes   []fabric.Fabric // by peer; nil until it is used
	polls    uint
	turns    uint // polls of the networks
	filter   abortFilter
}

type network struct {
	fabric.Fabric
	unused bool // it is not the best, and no peer has been routed to it
}

// New returns a router with no network yet.
func New(config Config) *Router { return &Router{config: config} }

// Add gives the router another network, at any time. One that comes late must not have a smaller MaxFrame.
func (r *Router) Add(n fabric.Fabric) {
	r.networks = append(r.networks, &network{Fabric: n, unused: len(r.networks) > 0})
	if flush := n.Capabilities().Flush; flush != nil {
		r.flushes = append(r.flushes, flush)
	}
}

// all returns the networks, and then the near fabric.
func (r *Router) all() (fabrics []fabric.Fabric) {
	for _, n := range r.networks {
		fabrics = append(fabrics, n.Fabric)
	}
	if r.config.Near != nil {
		fabrics = append(fabrics, r.config.Near)
	}
	return fabrics
}

// Via returns the fabric that serves a peer, without connecting.
func (r *Router) Via(p fabric.Peer) (fabric.Fabric, error) {
	if missing := int(p) + 1 - len(r.routes); missing > 0 {
		r.routes = append(r.routes, make([]fabric.Fabric, missing)...)
	}
	switch {
	case r.routes[p] != nil:
	case r.config.Near != nil && r.config.Reaches(p):
		r.routes[p] = r.config.Near
	default:
		chosen, err := r.config.Choose(p)
		if err != nil {
			return nil, err
		}
		for _, n := range r.networks {
			n.unused = n.unused && n.Fabric != chosen
		}
		r.routes[p] = chosen
	}
	return r.routes[p], nil
}

// Name implements fabric.Fabric.
func (r *Router) Name() string { return "router" }

// Capabilities implements fabric.Fabric. They change with Add.
func (r *Router) Capabilities() fabric.Capabilities {
	c := fabric.Capabilities{MaxFrame: math.MaxInt, Network: true, Flush: r.flush}
	for _, f := range r.all() {
		c.MaxFrame = min(c.MaxFrame, f.Capabilities().MaxFrame)
	}
	return c
}

func (r *Router) flush(moreLikely bool) {
	for _, flush := range r.flushes {
		flush(moreLikely)
	}
}

// Connect implements fabric.Fabric.
func (r *Router) Connect(p fabric.Peer) (fabric.Endpoint, error) {
	via, err := r.Via(p)
	if err != nil {
		return fabric.Endpoint{}, err
	}
	return via.Connect(p)
}

// Reserve implements fabric.Fabric.
func (r *Router) Reserve(p fabric.Peer, n int) []byte { return r.routes[p].Reserve(p, n) }

// Commit implements fabric.Fabric.
func (r *Router) Commit(p fabric.Peer) { r.routes[p].Commit(p) }

// Wakeup implements fabric.Fabric.
func (r *Router) Wakeup() *futex.Event { return r.config.Control.Wakeup() }

// Traffic implements fabric.Fabric.
func (r *Router) Traffic() (bytes int64, peers int) {
	for _, f := range r.all() {
		moreBytes, morePeers := f.Traffic()
		bytes, peers = bytes+moreBytes, peers+morePeers
	}
	return bytes, peers
}

// Abort implements fabric.Fabric.
func (r *Router) Abort(status int) {
	if r.config.Near != nil {
		r.config.Near.Abort(status)
	}
	r.config.Control.Abort(status)
}

// Close implements fabric.Fabric. Every rank closes its networks in the same order, since each may wait
// for its peers. The near fabric goes last, because Wakeup is in its memory.
func (r *Router) Close() (err error) {
	for _, f := range r.all() {
		err = errors.Join(err, f.Close())
	}
	return err
}
