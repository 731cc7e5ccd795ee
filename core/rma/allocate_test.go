package rma

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestASharedWindowIsLaidOutAsAsked(t *testing.T) {
	sizes := []int64{0, 24, 8, 5000}
	for _, contiguous := range []bool{true, false} {
		near.run(t, func(p *process) {
			w := must(New(p.world, Spec{Flavor: std.WIN_FLAVOR_SHARED, Size: sizes[p.rank], Unit: 8, Contiguous: contiguous}, p.config))
			if p.rank > 0 {
				*mem.At[int64](w.LocalMemory().Base) = int64(p.rank)
			}
			p.barrier()
			_, _, end, _ := w.SharedQuery(std.PROC_NULL) // the first that is not empty
			for rank := 1; rank < len(sizes); rank++ {
				size, _, base, err := w.SharedQuery(rank)
				assert.NoError(t, err)
				assert.Equal(t, [2]int64{sizes[rank], int64(rank)}, [2]int64{size, *mem.At[int64](base)})
				if contiguous {
					assert.Equal(t, end, base)
				} else {
					assert.Zero(t, int(base)%os.Getpagesize())
				}
				end = base + uintptr(size)
			}
			assert.NoError(t, w.Free())
		})
	}
}

func TestAllocationFallsBackTogether(t *testing.T) {
	s := near
	for _, s.noSocket = range []bool{false, true} {
		s.noProc = true
		s.open(t, 1, func(m *member) {
			assert.Equal(t, s.noSocket, m.targets[m.rank^1].control == nil)
			m.ok(m.Fence(0))
			m.put(m.rank^1, 0, int64(m.rank))
			m.ok(m.Fence(0))
			assert.EqualValues(t, m.rank^1, m.cells[0])
		})
	}
}

func TestAllocationFailsOnEveryRank(t *testing.T) {
	fails := func(class int, j job, flavor int, lastSize int64) {
		j.run(t, func(p *process) {
			spec := Spec{Flavor: flavor, Size: 8, Unit: 1}
			if p.rank == j.ranks-1 {
				spec.Size = lastSize
			}
			_, err := New(p.world, spec, p.config)
			assert.Equal(t, class, errs.Class(err), "rank %d: %v", p.rank, err)
		})
	}
	fails(std.ERR_NO_MEM, mixed.job, std.WIN_FLAVOR_ALLOCATE, math.MaxInt64)
	fails(std.ERR_RMA_SHARED, mixed.job, std.WIN_FLAVOR_SHARED, 8)
	fails(std.ERR_NO_MEM, job{ranks: 2, perHost: 2, noProc: true, noSocket: true}, std.WIN_FLAVOR_SHARED, 8)
}
