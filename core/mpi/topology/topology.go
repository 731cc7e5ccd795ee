// Package topology has the calls on Cartesian, graph and distributed graph topologies.
package topology

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/lenience"
	"dunlin/core/mpi/comms"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/core/topo"
)

// A Part is one rank's share of this package.
type Part struct {
	lenience *lenience.Policy
	comms    *comms.Part
}

// New returns a Part.
func New(policy *lenience.Policy, communicators *comms.Part) Part {
	return Part{lenience: policy, comms: communicators}
}

func cartOf(c *object.Comm) (*topo.Cart, error) {
	if t, ok := c.Topology.(*topo.Cart); ok {
		return t, nil
	}
	return nil, object.NoTopology("a Cartesian")
}

func graphOf(c *object.Comm) (*topo.Graph, error) {
	if t, ok := c.Topology.(*topo.Graph); ok {
		return t, nil
	}
	return nil, object.NoTopology("a graph")
}

// rankIn returns this rank's place in a topology of the given size. Ranks keep their order.
func rankIn(c *object.Comm, size int, name string) (int, error) {
	switch {
	case c.Inter:
		return 0, c.CheckIntra("comm")
	case size > c.Size():
		return 0, errs.Arg(std.ERR_ARG, name, "the topology has %d processes, and the communicator only %d", size, c.Size())
	case int(c.Rank) >= size:
		return std.UNDEFINED, nil
	}
	return int(c.Rank), nil
}

// withTopology splits c by color, and gives the new communicator a topology.
func (p *Part) withTopology(c *object.Comm, color int, t topo.Topology) (*object.Comm, error) {
	d, err := p.comms.CommSplit(c, color, 0)
	if d != nil {
		d.Topology = t
		d.Sources, d.Dests = t.Neighbors(int(d.Rank))
	}
	return d, err
}

// overFirstRanks returns a communicator over c's first ranks, with a topology of the given size.
func (p *Part) overFirstRanks(c *object.Comm, t topo.Topology, size int, name string) (*object.Comm, error) {
	rank, err := rankIn(c, size, name)
	if err != nil {
		return nil, err
	}
	return p.withTopology(c, min(rank, 0), t) // 0, or MPI_UNDEFINED
}

// TopoTest implements MPI_Topo_test.
func (p *Part) TopoTest(c *object.Comm) (int, error) {
	if c.Topology == nil {
		return std.UNDEFINED, nil
	}
	return c.Topology.Kind(), nil
}

// DimsCreate implements MPI_Dims_create.
func (p *Part) DimsCreate(nodes int, dims []int) error {
	err := topo.DimsCreate(nodes, dims)
	if err != nil && nodes > 0 && len(dims) > 0 && slices.Min(dims) > 0 {
		return p.lenience.Tolerate(check.FixedDims, nil, err)
	}
	return err
}

// CartCreate implements MPI_Cart_create.
func (p *Part) CartCreate(c *object.Comm, dims []int, periods []bool, _ bool) (*object.Comm, error) {
	t, err := topo.NewCart(dims, periods)
	switch {
	case err == nil:
		return p.overFirstRanks(c, t, t.Size(), "dims")
	case slices.Min(dims) == 0: // every rank gets MPI_COMM_NULL
		return nil, p.lenience.Tolerate(check.EmptyGrid, c.Errhandler, err)
	}
	return nil, err
}

// CartMap implements MPI_Cart_map.
func (p *Part) CartMap(c *object.Comm, dims []int, _ []bool) (int, error) {
	size, err := topo.CartSize(dims)
	if err != nil {
		return 0, err
	}
	return rankIn(c, size, "dims")
}

// CartSub implements MPI_Cart_sub.
func (p *Part) CartSub(c *object.Comm, remain args.Array) (*object.Comm, error) {
	t, err := cartOf(c)
	if err != nil {
		return nil, err
	}
	flags, err := remain.Ints(len(t.Dims), "remain_dims")
	if err != nil {
		return nil, err
	}
	kept := make([]bool, len(flags))
	for i, flag := range flags {
		kept[i] = flag != 0
	}
	sub, color := t.Sub(int(c.Rank), kept)
	return p.withTopology(c, color, sub)
}

// CartdimGet implements MPI_Cartdim_get.
func (p *Part) CartdimGet(c *object.Comm) (int, error) {
	t, err := cartOf(c)
	if err != nil {
		return 0, err
	}
	return len(t.Dims), nil
}

// CartGet implements MPI_Cart_get.
func (p *Part) CartGet(c *object.Comm) (dims []int, periods []bool, coords []int, _ error) {
	t, err := cartOf(c)
	if err != nil {
		return nil, nil, nil, err
	}
	return t.Dims, t.Periods, t.Coords(int(c.Rank)), nil
}

// CartRank implements MPI_Cart_rank.
func (p *Part) CartRank(c *object.Comm, coords args.Array) (int, error) {
	t, err := cartOf(c)
	if err != nil {
		return 0, err
	}
	if err := coords.Check(len(t.Dims), "coords"); err != nil {
		return 0, err
	}
	values := make([]int, 0, 4)
	for i := range t.Dims {
		values = append(values, int(coords.At(i)))
	}
	return t.Rank(values)
}

func checkRank(c *object.Comm, rank int) error {
	if uint(rank) >= uint(c.Size()) {
		return c.NoSuchRank(std.ERR_RANK, "rank")
	}
	return nil
}

// CartCoords implements MPI_Cart_coords.
func (p *Part) CartCoords(c *object.Comm, rank int) ([]int, error) {
	t, err := cartOf(c)
	if err == nil {
		err = checkRank(c, rank)
	}
	if err != nil {
		return nil, err
	}
	return t.Coords(rank), nil
}

// CartShift implements MPI_Cart_shift.
func (p *Part) CartShift(c *object.Comm, direction, displacement int) (source, dest int, _ error) {
	t, err := cartOf(c)
	if err != nil {
		return 0, 0, err
	}
	if displacement == 1 && uint(direction) < uint(len(t.Dims)) {
		return c.Sources[2*direction], c.Sources[2*direction+1], nil
	}
	return t.Shift(int(c.Rank), direction, displacement)
}

func newGraph(index []int, edges args.Array) (*topo.Graph, error) {
	count := 0
	if len(index) > 0 {
		count = max(index[len(index)-1], 0)
	}
	values, err := edges.Ints(count, "edges")
	if err != nil {
		return nil, err
	}
	return topo.NewGraph(index, values)
}

// GraphCreate implements MPI_Graph_create.
func (p *Part) GraphCreate(c *object.Comm, index []int, edges args.Array, _ bool) (*object.Comm, error) {
	t, err := newGraph(index, edges)
	if err != nil {
		return nil, err
	}
	return p.overFirstRanks(c, t, t.Size(), "nnodes")
}

// GraphMap implements MPI_Graph_map.
func (p *Part) GraphMap(c *object.Comm, index []int, edges args.Array) (int, error) {
	t, err := newGraph(index, edges)
	if err != nil {
		return 0, err
	}
	return rankIn(c, t.Size(), "nnodes")
}

// GraphGet implements MPI_Graph_get.
func (p *Part) GraphGet(c *object.Comm) (index, edges []int, _ error) {
	t, err := graphOf(c)
	if err != nil {
		return nil, nil, err
	}
	return t.Index, t.Edges, nil
}

// GraphdimsGet implements MPI_Graphdims_get.
func (p *Part) GraphdimsGet(c *object.Comm) (int, int, error) {
	index, edges, err := p.GraphGet(c)
	return len(index), len(edges), err
}

// GraphNeighbors implements MPI_Graph_neighbors.
func (p *Part) GraphNeighbors(c *object.Comm, rank int) ([]int, error) {
	t, err := graphOf(c)
	if err = errs.First(err, checkRank(c, rank)); err != nil {
		return nil, err
	}
	_, neighbors := t.Neighbors(rank)
	return neighbors, nil
}

// GraphNeighborsCount implements MPI_Graph_neighbors_count.
func (p *Part) GraphNeighborsCount(c *object.Comm, rank int) (int, error) {
	neighbors, err := p.GraphNeighbors(c, rank)
	return len(neighbors), err
}
