package topo

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Graph lists every rank's neighbours. Those of rank i end at Edges[Index[i]].
type Graph struct {
	Index, Edges []int
}

// NewGraph returns a graph with copies of index and of as many edges as that refers to.
// Loops and repeated edges are allowed.
func NewGraph(index, edges []int) (*Graph, error) {
	total := 0
	for i, end := range index {
		if end < total {
			return nil, errs.Arg(std.ERR_ARG, "index", "index[%d] is %d, but a running total of edges must be at least %d there", i, end, total)
		}
		total = end
	}
	if total > len(edges) {
		return nil, errs.Arg(std.ERR_ARG, "edges", "index refers to %d edges, and there are %d", total, len(edges))
	}
	for i, node := range edges[:total] {
		if node < 0 || node >= len(index) {
			return nil, errs.Arg(std.ERR_ARG, "edges", "edges[%d] is %d, but the graph has nodes 0 to %d", i, node, len(index)-1)
		}
	}
	return &Graph{Index: slices.Clone(index), Edges: slices.Clone(edges[:total])}, nil
}

// Kind implements Topology.
func (g *Graph) Kind() int { return std.GRAPH }

// Size returns the number of ranks.
func (g *Graph) Size() int { return len(g.Index) }

// Neighbors implements Topology.
func (g *Graph) Neighbors(rank int) (sources, dests []int) {
	start := 0
	if rank > 0 {
		start = g.Index[rank-1]
	}
	neighbors := slices.Clip(g.Edges[start:g.Index[rank]])
	return neighbors, neighbors
}

// A DistGraph holds only one rank's edges. The weights mean something only if it is Weighted.
type DistGraph struct {
	Sources, Dests             []int
	SourceWeights, DestWeights []int
	Weighted                   bool
}

// Kind implements Topology.
func (g *DistGraph) Kind() int { return std.DIST_GRAPH }

// Neighbors implements Topology, for the rank that the graph belongs to.
func (g *DistGraph) Neighbors(int) (sources, dests []int) { return g.Sources, g.Dests }
