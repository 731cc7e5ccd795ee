// Package topo describes how a communicator's ranks are arranged. A topology never changes once
// it is made, so communicators may share one.
package topo

// A Topology is a *Cart, *Graph or *DistGraph.
type Topology interface {
	// Kind returns std.CART, std.GRAPH or std.DIST_GRAPH.
	Kind() int
	// Neighbors returns a rank's neighbours in the order of the neighbour collectives' buffers.
	// The caller must not change them.
	Neighbors(rank int) (sources, dests []int)
}
