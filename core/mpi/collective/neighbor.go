package collective

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
)

// A side returns the buffers for the neighbours, in the memory of space. Nothing is significant for one
// that is MPI_PROC_NULL.
type side func(neighbors []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error)

// reached returns the number of neighbours up to the last that is not MPI_PROC_NULL.
func reached(neighbors []int) int {
	n := len(neighbors)
	for n > 0 && neighbors[n-1] == std.PROC_NULL {
		n--
	}
	return n
}

// evenly gives the neighbours blocks of data that are step blocks apart.
func (p *Part) evenly(data *args.Data, step int) side {
	return func(neighbors []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
		used := reached(neighbors)
		if step == 0 {
			used = min(used, 1)
		}
		b, err := p.args.DataFor(used, data, large)
		*space = (*space)[:0]
		for i := 0; err == nil && i < len(neighbors); i++ {
			*space = append(*space, b.Slice(int64(i*step)*b.Count, b.Count))
		}
		return *space, err
	}
}

func (p *Part) varying(blocks *args.Blocks) side {
	return func(neighbors []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
		return p.args.Blocks(blocks, len(neighbors), neighbors, large, space)
	}
}

func (p *Part) neighborExchange(c *object.Comm, send, recv side) (*request.Request, error) {
	if c.Topology == nil {
		return nil, object.NoTopology("a")
	}
	outs, outErr := send(c.Dests, args.LargeData, &p.sends)
	ins, err := recv(c.Sources, args.LargeRoom, &p.recvs)
	if err = errs.First(outErr, err); err != nil {
		return nil, err
	}
	k, s := p.newPlan(c)
	s.Check.Declare(check.Neighbors)
	coll.Neighbors(s.Local(), c.Sources, c.Dests, outs, ins, c.Topology.Kind() == std.CART)
	return p.cache(k, regionOfAll(outs), regionOfAll(ins)), nil
}

// NeighborAllgather implements MPI_Neighbor_allgather.
func (p *Part) NeighborAllgather(send, recv *args.Data, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, planCall(check.Neighbors)|sameBlock, send, recv); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 0), p.evenly(recv, 1))
}

// NeighborAllgatherv implements MPI_Neighbor_allgatherv.
func (p *Part) NeighborAllgatherv(send *args.Data, recv *args.Blocks, c *object.Comm) (*request.Request, error) {
	if r := p.cachedGather(c, planCall(check.Neighbors)|sameBlock, send, recv, reached(c.Sources)); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 0), p.varying(recv))
}

// NeighborAlltoall implements MPI_Neighbor_alltoall.
func (p *Part) NeighborAlltoall(send, recv *args.Data, c *object.Comm) (*request.Request, error) {
	if r := p.cachedData(c, planCall(check.Neighbors), send, recv); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 1), p.evenly(recv, 1))
}

// NeighborAlltoallv implements MPI_Neighbor_alltoallv and MPI_Neighbor_alltoallw.
func (p *Part) NeighborAlltoallv(send, recv *args.Blocks, c *object.Comm) (*request.Request, error) {
	if r := p.cachedExchange(c, planCall(check.Neighbors), send, reached(c.Dests), recv, reached(c.Sources)); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.varying(send), p.varying(recv))
}
