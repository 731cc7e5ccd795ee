package pt2pt_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/mpi/pt2pt"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
)

func TestPartitionedStreamsPassOverThoseInUse(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		const pairs = 4
		out, in := []int32{1, 2, 3, 4}, make([]int32, pairs)
		var sends, receives []*request.Request
		for i := range pairs {
			sends = append(sends, Must(p.PointToPoint.PsendInit(pt2pt.Partitions{Data: *Ints(out[i : i+1]), Number: 1}, 0, 0, world, nil)))
			receives = append(receives, Must(p.PointToPoint.PrecvInit(pt2pt.Partitions{Data: *Ints(in[i : i+1]), Number: 1}, 0, 0, world, nil)))
			if i == 0 {
				world.Streams.Next = math.MaxInt32 / pt2pt.MaxPieces
			}
		}
		Must(0, errs.First(p.Requests.Startall(receives), p.Requests.Startall(sends)))
		for i := range pairs {
			Must(0, p.PointToPoint.Pready(0, sends[pairs-1-i]))
		}
		Must(p.Requests.Waitall(append(sends, receives...)))
		assert.Equal(t, out, in)
	})
}

func TestPartitionedCountMayHaveGarbageInItsUpperHalf(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		data := pt2pt.Partitions{Data: *Ints(make([]int32, 4)), Number: 2, MayBeInt: true}
		data.Count = 0x7ffe<<32 | 2
		assert.EqualValues(t, 16, p.PointToPoint.PartitionedSize(data, 0, world))
		data.Count = 1<<32 | 2 // and may be a count that large, if it can be
		assert.EqualValues(t, 8<<32|16, p.PointToPoint.PartitionedSize(data, std.PROC_NULL, world))
	})
}
