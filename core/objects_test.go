package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	"dunlin/core/attr"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestLocalCallsAllocateNothing(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		grid, members := Must(p.Topology.CartCreate(world, []int{1, 1}, []bool{true, false}, false)), Must(p.Comms.CommGroup(world))
		origin, ranks := make([]int32, 2), []int{0}
		for name, calls := range map[string]func(){
			"attributes": func() {
				key := Must(p.Attributes.CommCreateKeyval(nil, nil, 0))
				Must(0, p.Attributes.CommSetAttr(world, key, attr.Value{Word: 7}))
				Must(0, p.Attributes.CommDeleteAttr(world, key))
				Must(0, p.Attributes.CommFreeKeyval(key))
			},
			"infos": func() {
				hints := Must(p.Infos.InfoCreate())
				Must(0, p.Infos.InfoSet(hints, "key", "value"))
				Must(0, p.Infos.InfoFree(Must(p.Infos.InfoDup(hints))))
				Must(0, p.Infos.InfoFree(hints))
			},
			"groups": func() {
				Must(p.Groups.GroupTranslateRanks(members, ranks, members))
				Must(0, p.Groups.GroupFree(Must(p.Comms.CommGroup(grid))))
				Must(0, p.Groups.GroupFree(Must(p.Groups.GroupIncl(members, ranks))))
			},
			"grids": func() {
				Must(p.Topology.CartCoords(grid, Must(p.Topology.CartRank(grid, args.Array{Addr: mem.Addr(origin), Width: 4}))))
				Must(0, p.Topology.DimsCreate(720, append(ranks[:0], 0)))
				ranks[0] = 0
			},
			"handlers": func() {
				Must(0, p.Errors.ErrhandlerFree(Must(p.Errors.CommCreateErrhandler(object.ErrorFunction{Address: 1}))))
			},
			"strings": func() {
				Must(p.Errors.ErrorString(std.ERR_RANK))
				Must(p.Environment.GetProcessorName())
			},
		} {
			assert.Zero(t, testing.AllocsPerRun(50, calls), name)
		}
	})
}

// A heapHost hands out addresses that no test touches.
type heapHost struct {
	instance.Host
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
	p := core.New(host)
	var live []uintptr
	for step := range int64(3000) {
		if size := step * 7919 % (1 << (step % 19)); step%50 < 25 {
			address := Must(p.Environment.AllocMem(size, nil))
			assert.NotContains(t, live, address)
			assert.GreaterOrEqual(t, host.sizes[address], size)
			live = append(live, address)
		} else {
			i := int(size) % len(live)
			assert.NoError(t, p.Environment.FreeMem(live[i]))
			assert.Equal(t, std.ERR_BASE, errs.Class(p.Environment.FreeMem(live[i])))
			live = append(live[:i], live[i+1:]...)
		}
	}
	p.Environment.ReleaseCache()
	assert.Empty(t, host.sizes)
}

func TestAllocMemAfterABlockWentToFree(t *testing.T) {
	host := heapHost{sizes: map[uintptr]int64{}, next: new(uintptr)}
	p := core.New(host)
	host.Release(Must(p.Environment.AllocMem(1000, nil)))
	*host.next = 0 // so a smaller block gets the same address
	assert.NoError(t, p.Environment.FreeMem(Must(p.Environment.AllocMem(10, nil))))
	assert.GreaterOrEqual(t, host.sizes[Must(p.Environment.AllocMem(1000, nil))], int64(1000))
}
