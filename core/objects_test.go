package core

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/attr"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestLocalCallsAllocateNothing(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		grid, members := must(p.CartCreate(world, []int{1, 1}, []bool{true, false}, false)), must(p.CommGroup(world))
		origin, ranks := make([]int32, 2), []int{0}
		for name, calls := range map[string]func(){
			"attributes": func() {
				key := must(p.CommCreateKeyval(nil, nil, 0))
				must(0, p.CommSetAttr(world, key, attr.Value{Word: 7}))
				must(0, p.CommDeleteAttr(world, key))
				must(0, p.CommFreeKeyval(key))
			},
			"infos": func() {
				hints := must(p.InfoCreate())
				must(0, p.InfoSet(hints, "key", "value"))
				must(0, p.InfoFree(must(p.InfoDup(hints))))
				must(0, p.InfoFree(hints))
			},
			"groups": func() {
				must(p.GroupTranslateRanks(members, ranks, members))
				must(0, p.GroupFree(must(p.CommGroup(grid))))
				must(0, p.GroupFree(must(p.GroupIncl(members, ranks))))
			},
			"grids": func() {
				must(p.CartCoords(grid, must(p.CartRank(grid, Array{Addr: mem.Addr(origin), Width: 4}))))
				must(0, p.DimsCreate(720, append(ranks[:0], 0)))
				ranks[0] = 0
			},
			"handlers": func() { must(0, p.ErrhandlerFree(must(p.CommCreateErrhandler(ErrorFunction{Address: 1})))) },
			"strings": func() {
				must(p.ErrorString(std.ERR_RANK))
				must(p.GetProcessorName())
			},
		} {
			assert.Zero(t, testing.AllocsPerRun(50, calls), name)
		}
	})
}

// A heapHost hands out addresses that no test touches.
type heapHost struct {
	Host
	sizes map[uintptr]int64
	next  *uintptr
}

func (h heapHost) Allocate(size int64) uintptr {
	*h.next += 1 << 20
	h.sizes[*h.next] = size
	return *h.next
}

func (h heapHost) Release(address uintptr) {
	if h.sizes[address] == 0 {
		panic("released twice")
	}
	delete(h.sizes, address)
}

func TestAllocMemGivesEachBlockToOneUser(t *testing.T) {
	host := heapHost{sizes: map[uintptr]int64{}, next: new(uintptr)}
	p := New(host)
	var live []uintptr
	for step := range int64(3000) {
		if size := step * 7919 % (1 << (step % 19)); step%50 < 25 {
			address := must(p.AllocMem(size, nil))
			assert.NotContains(t, live, address)
			assert.GreaterOrEqual(t, host.sizes[address], size)
			live = append(live, address)
		} else {
			i := int(size) % len(live)
			assert.NoError(t, p.FreeMem(live[i]))
			assert.Equal(t, std.ERR_BASE, errs.Class(p.FreeMem(live[i])))
			live = append(live[:i], live[i+1:]...)
		}
	}
	p.releaseAllKept()
	assert.Empty(t, host.sizes)
}

func TestAllocMemAfterABlockWentToFree(t *testing.T) {
	host := heapHost{sizes: map[uintptr]int64{}, next: new(uintptr)}
	p := New(host)
	host.Release(must(p.AllocMem(1000, nil)))
	*host.next = 0 // so a smaller block gets the same address
	assert.NoError(t, p.FreeMem(must(p.AllocMem(10, nil))))
	assert.GreaterOrEqual(t, host.sizes[must(p.AllocMem(1000, nil))], int64(1000))
}
