package lenience_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestAliasedBuffersAreRefusedOnlyWhereErrorsReturn(t *testing.T) {
	RunJob(t, 2, 0, func(p *core.Process, world *object.Comm) {
		integer, sum, rank := p.Objects.Datatypes.Get(std.INT), p.Objects.Ops.Get(std.SUM), int(world.Rank)
		values := []int32{1, 2}
		own, at := Ints(values[rank:rank+1]), mem.Addr(values)
		first := Ints(values[:1])
		allreduce := func() (*request.Request, error) { return p.Collectives.Allreduce(at, at, 2, integer, sum, world) }

		Must(p.Requests.Perform(Must(allreduce())))
		assert.Equal(t, []int32{2, 4}, values)

		Must(0, p.Errors.CommSetErrhandler(world, p.Objects.Errhandlers.Get(std.ERRORS_RETURN)))
		refused := func(_ *request.Request, err error) { assert.Equal(t, std.ERR_BUFFER, errs.Class(err), err) }
		refused(allreduce())
		refused(p.Collectives.Exscan(at, at, 2, integer, sum, world))
		refused(p.Collectives.ReduceScatterBlock(at, at, 1, integer, sum, world))
		refused(p.Collectives.Allgather(own, first, world))
		refused(p.Collectives.Scatter(first, own, rank, world))
		refused(p.Collectives.Alltoall(first, first, world))
		refused(nil, p.Collectives.ReduceLocal(at, at, 2, integer, sum))
		Must(p.Requests.Perform(Must(p.Collectives.Allreduce(std.IN_PLACE, at, 2, integer, sum, world))))
		Must(p.Requests.Perform(Must(p.Collectives.Allreduce(at, at, 0, integer, sum, world))))

		p.ABI = "openmpi"
		Must(p.Requests.Perform(Must(allreduce())))
		assert.Equal(t, []int32{8, 16}, values)
		assert.Len(t, p.Checks.TakeFindings(false), 1)
	})
}
