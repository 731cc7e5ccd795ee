// Package router makes one fabric of two: a near one for the peers that it reaches, and a network
// for the rest. A job on one host does without it.
package router

import (
	"errors"

	"dunlin/fabric"
	"dunlin/fabric/futex"
)

// networkEvery is the most Polls that near traffic, which costs no system call, keeps from the network.
const networkEvery = 4

// A Network is a fabric that batches small frames, and has a direct path for large data.
type Network interface {
	fabric.Fabric
	fabric.Direct
	fabric.Batcher
}

// A Router is itself a Network.
type Router struct {
	Network
	near    fabric.Fabric
	reaches func(fabric.Peer) bool
	skipped int
}

// New joins two fabrics that ring the same bell. reaches reports whether near serves a peer.
func New(near fabric.Fabric, reaches func(fabric.Peer) bool, network Network) *Router {
	return &Router{Network: network, near: near, reaches: reaches}
}

func (r *Router) to(p fabric.Peer) fabric.Fabric {
	if r.reaches(p) {
		return r.near
	}
	return r.Network
}

// Connect implements fabric.Fabric.
func (r *Router) Connect(p fabric.Peer) error { return r.to(p).Connect(p) }

// MaxFrame implements fabric.Fabric.
func (r *Router) MaxFrame() int { return min(r.near.MaxFrame(), r.Network.MaxFrame()) }

// Reserve implements fabric.Fabric.
func (r *Router) Reserve(p fabric.Peer, n int) []byte { return r.to(p).Reserve(p, n) }

// Commit implements fabric.Fabric.
func (r *Router) Commit(p fabric.Peer) { r.to(p).Commit(p) }

// DirectFrame implements fabric.Direct.
func (r *Router) DirectFrame(p fabric.Peer) int {
	if r.reaches(p) {
		return 0
	}
	return r.Network.DirectFrame(p)
}

// Poll implements fabric.Fabric. It stops at the first fabric that has anything, since the handler
// may have had enough.
func (r *Router) Poll(h fabric.Handler) int {
	first, second := r.near, fabric.Fabric(r.Network)
	if r.skipped++; r.skipped == networkEvery {
		first, second, r.skipped = second, first, 0
	}
	if frames := first.Poll(h); frames > 0 {
		return frames
	}
	return second.Poll(h)
}

// Bell implements fabric.Fabric.
func (r *Router) Bell() *futex.Bell { return r.near.Bell() }

// Abort implements fabric.Fabric.
func (r *Router) Abort(status int) {
	r.near.Abort(status)
	r.Network.Abort(status)
}

// Close implements fabric.Fabric. The network goes first, because the bell is the near fabric's.
func (r *Router) Close() error { return errors.Join(r.Network.Close(), r.near.Close()) }
