package topology

import (
	"math"
	"slices"

	"dunlin/core/args"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/core/topo"
)

func checkRanks(c *object.Comm, ranks []int, name string, allowNull bool) error {
	for i, rank := range ranks {
		if uint(rank) >= uint(c.Size()) && (rank != std.PROC_NULL || !allowNull) {
			return errs.Arg(std.ERR_RANK, name, "element %d is not one of the communicator's ranks, 0 to %d", i, c.Size()-1)
		}
	}
	return nil
}

func checkNotNegative(values []int, name string) error {
	if i := slices.IndexFunc(values, func(value int) bool { return value < 0 }); i >= 0 {
		return errs.Arg(std.ERR_ARG, name, "element %d is %d", i, values[i])
	}
	return nil
}

// weightsOf reads n weights, which are all 1 in an unweighted graph.
func weightsOf(a args.Array, n int, name string) ([]int, error) {
	if a.Addr == std.UNWEIGHTED {
		return slices.Repeat([]int{1}, n), nil
	}
	weights, err := a.Ints(n, name)
	return weights, errs.First(err, checkNotNegative(weights, name))
}

// DistGraphCreateAdjacent implements MPI_Dist_graph_create_adjacent.
func (p *Part) DistGraphCreateAdjacent(c *object.Comm, sources []int, sourceWeights args.Array, dests []int, destWeights args.Array, hints *object.Info, _ bool) (*object.Comm, error) {
	t := &topo.DistGraph{Sources: slices.Clone(sources), Dests: slices.Clone(dests), Weighted: sourceWeights.Addr != std.UNWEIGHTED && destWeights.Addr != std.UNWEIGHTED}
	var sourceErr, destErr error
	t.SourceWeights, sourceErr = weightsOf(sourceWeights, len(sources), "sourceweights")
	t.DestWeights, destErr = weightsOf(destWeights, len(dests), "destweights")
	if err := errs.First(c.CheckIntra("comm_old"), checkRanks(c, sources, "sources", true), checkRanks(c, dests, "destinations", true), sourceErr, destErr); err != nil {
		return nil, err
	}
	return p.withDistGraph(c, t, hints)
}

func (p *Part) withDistGraph(c *object.Comm, t *topo.DistGraph, hints *object.Info) (*object.Comm, error) {
	d, err := p.withTopology(c, 0, t)
	if err != nil {
		return nil, err
	}
	return d, p.comms.CommSetInfo(d, hints)
}

// An edge is what one of its ends needs to know.
type edge struct {
	other, weight int
	outgoing      bool
}

// DistGraphCreate implements MPI_Dist_graph_create, in which any rank may name any edge.
func (p *Part) DistGraphCreate(c *object.Comm, sources, degrees []int, destinations, weightArray args.Array, hints *object.Info, _ bool) (*object.Comm, error) {
	if err := errs.First(c.CheckIntra("comm_old"), checkRanks(c, sources, "sources", false), checkNotNegative(degrees, "degrees")); err != nil {
		return nil, err
	}
	edges := 0
	for _, degree := range degrees {
		edges += degree
	}
	if edges > math.MaxInt32 {
		return nil, errs.Arg(std.ERR_ARG, "degrees", "they add up to %d edges, and an array can have at most %d", edges, math.MaxInt32)
	}
	var from []int
	for i, source := range sources {
		from = append(from, slices.Repeat([]int{source}, degrees[i])...)
	}
	to, toErr := destinations.Ints(len(from), "destinations")
	weights, err := weightsOf(weightArray, len(from), "weights")
	if err = errs.First(toErr, checkRanks(c, to, "destinations", false), err); err != nil {
		return nil, err
	}
	told := make([][]edge, c.Size())
	for i := range from {
		told[from[i]] = append(told[from[i]], edge{to[i], weights[i], true})
		told[to[i]] = append(told[to[i]], edge{from[i], weights[i], false})
	}
	heard, err := tellEach(c, told)
	if err != nil {
		return nil, err
	}
	t := &topo.DistGraph{Weighted: weightArray.Addr != std.UNWEIGHTED}
	for _, e := range slices.Concat(heard...) {
		if e.outgoing {
			t.Dests, t.DestWeights = append(t.Dests, e.other), append(t.DestWeights, e.weight)
		} else {
			t.Sources, t.SourceWeights = append(t.Sources, e.other), append(t.SourceWeights, e.weight)
		}
	}
	return p.withDistGraph(c, t, hints)
}

// tellEach sends every rank its list, and returns the list from every rank.
func tellEach(c *object.Comm, told [][]edge) ([][]edge, error) {
	sent, expected := make([]int, len(told)), make([]int, len(told))
	for rank, edges := range told {
		sent[rank] = len(edges)
	}
	if err := c.Perform(func(s *sched.Schedule) {
		coll.Alltoall(s.Local(), comm.Data(s, sent[:1]), comm.Data(s, expected[:1]))
	}); err != nil {
		return nil, err
	}
	heard := make([][]edge, len(told))
	return heard, c.Perform(func(s *sched.Schedule) {
		var sends, recvs []datatype.Buffer
		for rank := range told {
			heard[rank] = make([]edge, expected[rank])
			sends, recvs = append(sends, comm.Data(s, told[rank])), append(recvs, comm.Data(s, heard[rank]))
		}
		coll.Alltoallv(s.Local(), sends, recvs)
	})
}

func distGraphOf(c *object.Comm) (*topo.DistGraph, error) {
	if t, ok := c.Topology.(*topo.DistGraph); ok {
		return t, nil
	}
	return &topo.DistGraph{}, object.NoTopology("a distributed graph")
}

// DistGraphNeighborsCount implements MPI_Dist_graph_neighbors_count.
func (p *Part) DistGraphNeighborsCount(c *object.Comm) (in, out int, weighted bool, _ error) {
	t, err := distGraphOf(c)
	return len(t.Sources), len(t.Dests), t.Weighted, err
}

// DistGraphNeighbors implements MPI_Dist_graph_neighbors.
func (p *Part) DistGraphNeighbors(c *object.Comm) (sources, sourceWeights, dests, destWeights []int, _ error) {
	t, err := distGraphOf(c)
	if !t.Weighted {
		return t.Sources, nil, t.Dests, nil, err
	}
	return t.Sources, t.SourceWeights, t.Dests, t.DestWeights, err
}
