package coll

import (
	"testing"

	"dunlin/core/std"
	"dunlin/core/topo"
)

// neighboring has each rank's receive i expect its source's send number sentAs(i).
func neighboring(c *trial, topology topo.Topology, sentAs func(i int) int) {
	sources, dests := topology.Neighbors(c.Rank)
	var sends, recvs []buffer
	for i := range dests {
		sends = append(sends, c.input(c.words, c.from(c.Rank).skip(i)))
	}
	for i, source := range sources {
		var data content
		if source != std.PROC_NULL {
			data = c.from(source).skip(sentAs(i))
		}
		recvs = append(recvs, c.output(c.words, data))
	}
	Neighbors(c.Team, sources, dests, sends, recvs, topology.Kind() == std.CART)
}

func TestCartesianNeighborsSwapDirections(t *testing.T) {
	for _, dims := range [][]int{{1, 1, 1}, {2, 1, 2}, {2, 3, 1}, {4, 2, 2}} {
		for periodic := range 8 {
			grid := must(topo.NewCart(dims, []bool{periodic&1 != 0, periodic&2 != 0, periodic&4 != 0}))
			playOn(t, grid.Size(), []int{0, 600}, func(c *trial) {
				neighboring(c, grid, func(i int) int { return i + 1 - 2*(i%2) })
			})
		}
	}
}

func TestRepeatedEdgesKeepTheirOrder(t *testing.T) {
	for ranks := 1; ranks <= mostRanks; ranks++ {
		playOn(t, ranks, []int{4}, func(c *trial) {
			graph := &topo.DistGraph{}
			for _, distance := range []int{1, 1, 0, 3, 1} {
				graph.Sources = append(graph.Sources, (c.Rank+3*ranks-distance)%ranks)
				graph.Dests = append(graph.Dests, (c.Rank+distance)%ranks)
			}
			neighboring(c, graph, func(i int) int { return i })
		})
	}
}
