package core

import (
	"slices"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/core/topo"
)

func noTopology(kind string) error {
	return errs.Arg(std.ERR_TOPOLOGY, "comm", "the communicator does not have %s topology", kind)
}

func (c *Comm) cart() (*topo.Cart, error) {
	if t, ok := c.topology.(*topo.Cart); ok {
		return t, nil
	}
	return nil, noTopology("a Cartesian")
}

func (c *Comm) graph() (*topo.Graph, error) {
	if t, ok := c.topology.(*topo.Graph); ok {
		return t, nil
	}
	return nil, noTopology("a graph")
}

// place returns this rank's place in a topology of the given size. Ranks keep their order.
func (c *Comm) place(size int, name string) (int, error) {
	switch {
	case c.Inter:
		return 0, c.checkIntra("comm")
	case size > c.Size():
		return 0, errs.Arg(std.ERR_ARG, name, "the topology has %d processes, and the communicator only %d", size, c.Size())
	case int(c.Rank) >= size:
		return std.UNDEFINED, nil
	}
	return int(c.Rank), nil
}

// withTopology splits c by color, and gives the new communicator a topology.
func (p *Process) withTopology(c *Comm, color int, t topo.Topology) (*Comm, error) {
	d, err := p.CommSplit(c, color, 0)
	if d != nil {
		d.topology = t
		d.sources, d.dests = t.Neighbors(int(d.Rank))
	}
	return d, err
}

// lay returns a communicator over c's first ranks, with a topology of the given size.
func (p *Process) lay(c *Comm, t topo.Topology, size int, name string) (*Comm, error) {
	rank, err := c.place(size, name)
	if err != nil {
		return nil, err
	}
	return p.withTopology(c, min(rank, 0), t) // 0, or MPI_UNDEFINED
}

// TopoTest implements MPI_Topo_test.
func (p *Process) TopoTest(c *Comm) (int, error) {
	if c.topology == nil {
		return std.UNDEFINED, nil
	}
	return c.topology.Kind(), nil
}

// DimsCreate implements MPI_Dims_create.
func (p *Process) DimsCreate(nodes int, dims []int) error {
	err := topo.DimsCreate(nodes, dims)
	if err != nil && nodes > 0 && len(dims) > 0 && slices.Min(dims) > 0 {
		return p.letPass(check.FixedDims, nil, err)
	}
	return err
}

// CartCreate implements MPI_Cart_create.
func (p *Process) CartCreate(c *Comm, dims []int, periods []bool, _ bool) (*Comm, error) {
	t, err := topo.NewCart(dims, periods)
	switch {
	case err == nil:
		return p.lay(c, t, t.Size(), "dims")
	case slices.Min(dims) == 0: // every rank gets MPI_COMM_NULL
		return nil, p.letPass(check.EmptyGrid, c.errhandler, err)
	}
	return nil, err
}

// CartMap implements MPI_Cart_map.
func (p *Process) CartMap(c *Comm, dims []int, _ []bool) (int, error) {
	size, err := topo.CartSize(dims)
	if err != nil {
		return 0, err
	}
	return c.place(size, "dims")
}

// CartSub implements MPI_Cart_sub.
func (p *Process) CartSub(c *Comm, remain Array) (*Comm, error) {
	t, err := c.cart()
	if err != nil {
		return nil, err
	}
	flags, err := remain.ints(len(t.Dims), "remain_dims")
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
func (p *Process) CartdimGet(c *Comm) (int, error) {
	t, err := c.cart()
	if err != nil {
		return 0, err
	}
	return len(t.Dims), nil
}

// CartGet implements MPI_Cart_get.
func (p *Process) CartGet(c *Comm) (dims []int, periods []bool, coords []int, _ error) {
	t, err := c.cart()
	if err != nil {
		return nil, nil, nil, err
	}
	return t.Dims, t.Periods, t.Coords(int(c.Rank)), nil
}

// CartRank implements MPI_Cart_rank.
func (p *Process) CartRank(c *Comm, coords Array) (int, error) {
	t, err := c.cart()
	if err != nil {
		return 0, err
	}
	if err := coords.check(len(t.Dims), "coords"); err != nil {
		return 0, err
	}
	values := make([]int, 0, 4)
	for i := range t.Dims {
		values = append(values, int(coords.at(i)))
	}
	return t.Rank(values)
}

func (c *Comm) checkRank(rank int) error {
	if uint(rank) >= uint(c.Size()) {
		return c.noSuchRank(std.ERR_RANK, "rank")
	}
	return nil
}

// CartCoords implements MPI_Cart_coords.
func (p *Process) CartCoords(c *Comm, rank int) ([]int, error) {
	t, err := c.cart()
	if err == nil {
		err = c.checkRank(rank)
	}
	if err != nil {
		return nil, err
	}
	return t.Coords(rank), nil
}

// CartShift implements MPI_Cart_shift.
func (p *Process) CartShift(c *Comm, direction, displacement int) (source, dest int, _ error) {
	t, err := c.cart()
	if err != nil {
		return 0, 0, err
	}
	if displacement == 1 && uint(direction) < uint(len(t.Dims)) {
		return c.sources[2*direction], c.sources[2*direction+1], nil
	}
	return t.Shift(int(c.Rank), direction, displacement)
}

func newGraph(index []int, edges Array) (*topo.Graph, error) {
	count := 0
	if len(index) > 0 {
		count = max(index[len(index)-1], 0)
	}
	values, err := edges.ints(count, "edges")
	if err != nil {
		return nil, err
	}
	return topo.NewGraph(index, values)
}

// GraphCreate implements MPI_Graph_create.
func (p *Process) GraphCreate(c *Comm, index []int, edges Array, _ bool) (*Comm, error) {
	t, err := newGraph(index, edges)
	if err != nil {
		return nil, err
	}
	return p.lay(c, t, t.Size(), "nnodes")
}

// GraphMap implements MPI_Graph_map.
func (p *Process) GraphMap(c *Comm, index []int, edges Array) (int, error) {
	t, err := newGraph(index, edges)
	if err != nil {
		return 0, err
	}
	return c.place(t.Size(), "nnodes")
}

// GraphGet implements MPI_Graph_get.
func (p *Process) GraphGet(c *Comm) (index, edges []int, _ error) {
	t, err := c.graph()
	if err != nil {
		return nil, nil, err
	}
	return t.Index, t.Edges, nil
}

// GraphdimsGet implements MPI_Graphdims_get.
func (p *Process) GraphdimsGet(c *Comm) (int, int, error) {
	index, edges, err := p.GraphGet(c)
	return len(index), len(edges), err
}

// GraphNeighbors implements MPI_Graph_neighbors.
func (p *Process) GraphNeighbors(c *Comm, rank int) ([]int, error) {
	t, err := c.graph()
	if err = firstError(err, c.checkRank(rank)); err != nil {
		return nil, err
	}
	_, neighbors := t.Neighbors(rank)
	return neighbors, nil
}

// GraphNeighborsCount implements MPI_Graph_neighbors_count.
func (p *Process) GraphNeighborsCount(c *Comm, rank int) (int, error) {
	neighbors, err := p.GraphNeighbors(c, rank)
	return len(neighbors), err
}
