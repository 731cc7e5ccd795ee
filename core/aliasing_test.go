package core

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestAliasedBuffersAreRefusedOnlyWhereErrorsReturn(t *testing.T) {
	runJob(t, 2, 0, func(p *Process, world *Comm) {
		integer, sum, rank := p.Datatypes.Get(std.INT), p.Ops.Get(std.SUM), int(world.Rank)
		values := []int32{1, 2}
		own, at := ints(values[rank:rank+1]), mem.Addr(values)
		first := ints(values[:1])
		allreduce := func() (*Request, error) { return p.Allreduce(at, at, 2, integer, sum, world) }

		must(p.Perform(must(allreduce())))
		assert.Equal(t, []int32{2, 4}, values)

		must(0, p.CommSetErrhandler(world, p.Errhandlers.Get(std.ERRORS_RETURN)))
		refused := func(_ *Request, err error) { assert.Equal(t, std.ERR_BUFFER, errs.Class(err), err) }
		refused(allreduce())
		refused(p.Exscan(at, at, 2, integer, sum, world))
		refused(p.ReduceScatterBlock(at, at, 1, integer, sum, world))
		refused(p.Allgather(&own, &first, world))
		refused(p.Scatter(&first, &own, rank, world))
		refused(p.Alltoall(&first, &first, world))
		refused(nil, p.ReduceLocal(at, at, 2, integer, sum))
		must(p.Perform(must(p.Allreduce(std.IN_PLACE, at, 2, integer, sum, world))))
		must(p.Perform(must(p.Allreduce(at, at, 0, integer, sum, world))))

		p.ABI = "openmpi"
		must(p.Perform(must(allreduce())))
		assert.Equal(t, []int32{8, 16}, values)
		assert.Len(t, p.checks.TakeFindings(false), 1)
	})
}
