package core

import (
	"dunlin/core/check"
	"dunlin/core/coll"
	"dunlin/core/datatype"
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
func (p *Process) evenly(data *Data, step int) side {
	return func(neighbors []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
		used := reached(neighbors)
		if step == 0 {
			used = min(used, 1)
		}
		b, err := p.dataFor(used, data, large)
		*space = (*space)[:0]
		for i := 0; err == nil && i < len(neighbors); i++ {
			*space = append(*space, b.Slice(int64(i*step)*b.Count, b.Count))
		}
		return *space, err
	}
}

func (p *Process) varying(blocks *Blocks) side {
	return func(neighbors []int, large int64, space *[]datatype.Buffer) ([]datatype.Buffer, error) {
		return p.blocks(blocks, len(neighbors), neighbors, large, space)
	}
}

func (p *Process) neighborExchange(c *Comm, send, recv side) (*Request, error) {
	if c.topology == nil {
		return nil, noTopology("a")
	}
	outs, outErr := send(c.dests, largeData, &p.sends)
	ins, err := recv(c.sources, largeRoom, &p.recvs)
	if err = firstError(outErr, err); err != nil {
		return nil, err
	}
	r, s := p.newCollective(c)
	s.Check.Declare(check.Neighbors)
	coll.Neighbors(s.Local(), c.sources, c.dests, outs, ins, c.topology.Kind() == std.CART)
	return p.keep(r, regionOfAll(outs), regionOfAll(ins)), nil
}

// NeighborAllgather implements MPI_Neighbor_allgather.
func (p *Process) NeighborAllgather(send, recv *Data, c *Comm) (*Request, error) {
	if r := p.repeatData(c, planCall(check.Neighbors)|sameBlock, send, recv); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 0), p.evenly(recv, 1))
}

// NeighborAllgatherv implements MPI_Neighbor_allgatherv.
func (p *Process) NeighborAllgatherv(send *Data, recv *Blocks, c *Comm) (*Request, error) {
	if r := p.repeatGathering(c, planCall(check.Neighbors)|sameBlock, send, recv, reached(c.sources)); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 0), p.varying(recv))
}

// NeighborAlltoall implements MPI_Neighbor_alltoall.
func (p *Process) NeighborAlltoall(send, recv *Data, c *Comm) (*Request, error) {
	if r := p.repeatData(c, planCall(check.Neighbors), send, recv); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.evenly(send, 1), p.evenly(recv, 1))
}

// NeighborAlltoallv implements MPI_Neighbor_alltoallv and MPI_Neighbor_alltoallw.
func (p *Process) NeighborAlltoallv(send, recv *Blocks, c *Comm) (*Request, error) {
	if r := p.repeatExchange(c, planCall(check.Neighbors), send, reached(c.dests), recv, reached(c.sources)); r != nil {
		return r, nil
	}
	return p.neighborExchange(c, p.varying(send), p.varying(recv))
}
