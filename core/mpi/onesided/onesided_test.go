package onesided_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	. "dunlin/core/coretest"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/mem"
)

// Each window has a stripe that only one origin uses, for each origin, and then cells that all add to.
const (
	stripe      = 5000 // enough for data that goes apart from its batch
	commonCells = 8
)

// A step is an access to count cells, stride apart.
type step struct {
	kind                      string
	target, at, count, stride int
	values, fetched           []int32 // what it brings, and what it must find
}

// plan returns one epoch's steps for each origin, and applies them to the model of every window.
func plan(random *rand.Rand, model [][]int32) (steps [][]step) {
	size := len(model)
	for origin := range size {
		var own []step
		add := func(kind string, target, first, room int) {
			s := step{kind: kind, target: target, stride: 1 + random.IntN(2)}
			s.count = 1 + random.IntN(min(room/s.stride, 1<<random.IntN(14)))
			if kind == "swap" {
				s.count = 1
			}
			s.at = first + random.IntN(room-(s.count-1)*s.stride)
			for i := range s.count {
				cell, value := &model[target][s.at+i*s.stride], random.Int32N(3)
				s.values, s.fetched = append(s.values, value), append(s.fetched, *cell)
				switch kind {
				case "put", "replace":
					*cell = value
				case "sum", "fetch-sum":
					*cell += value
				case "swap":
					if *cell == 1 {
						*cell = value
					}
				}
			}
			own = append(own, s)
		}
		for target := range size {
			if kind := random.IntN(4); kind < 2 {
				add([]string{"put", "get"}[kind], target, origin*stripe, stripe)
			} else {
				for range random.IntN(6) { // accumulates keep their order
					add([]string{"sum", "fetch-sum", "replace", "swap"}[random.IntN(4)], target, origin*stripe, 8<<random.IntN(10))
				}
			}
			add("sum", target, size*stripe, commonCells)
		}
		steps = append(steps, own)
	}
	return steps
}

// issue starts a step, and returns where its result goes, if it has one.
func issue(p *core.Process, w *object.Win, s step, base int64) (result []int32) {
	element := p.Objects.Datatypes.Get(std.INT)
	layout := Must(p.Datatypes.TypeVector(false, int64(s.count), 1, int64(s.stride), element))
	Must(0, p.Datatypes.TypeCommit(layout))
	defer func() { Must(0, p.Datatypes.TypeFree(layout)) }()
	count, shape := int64(1), layout
	if s.stride == 1 && s.at%4 != 0 {
		count, shape = int64(s.count), element
	}
	result, disp := make([]int32, s.count+1), base+4*int64(s.at)
	origin, fetched, sum := Ints(s.values), Ints(result[:s.count]), p.Objects.Ops.Get(handle.ID(std.SUM))
	var err error
	switch s.kind {
	case "put":
		result, err = nil, p.OneSided.Put(origin, s.target, disp, count, shape, w)
	case "sum":
		result, err = nil, p.OneSided.Accumulate(origin, s.target, disp, count, shape, sum, w)
	case "get":
		err = p.OneSided.Get(fetched, s.target, disp, count, shape, w)
	case "fetch-sum":
		err = p.OneSided.GetAccumulate(origin, fetched, s.target, disp, count, shape, sum, w)
	case "replace":
		_, _, err = p.Requests.Wait(Must(p.OneSided.RgetAccumulate(origin, fetched, s.target, disp, count, shape, p.Objects.Ops.Get(std.REPLACE), w)))
	case "swap":
		result[1] = 1
		err = p.OneSided.CompareAndSwap(origin.Addr, mem.Addr(result[1:]), fetched.Addr, element, s.target, disp, w)
	}
	Must(0, err)
	return result
}

// inEpoch runs issue for each step, inside epochs of one kind.
func inEpoch(p *core.Process, w *object.Win, kind int, steps []step, issue func(step)) error {
	all := func() error {
		for _, s := range steps {
			issue(s)
		}
		return nil
	}
	switch everyone := Must(p.OneSided.WinGetGroup(w)); kind {
	case 0:
		return errs.First(p.OneSided.WinFence(0, w), all(), p.OneSided.WinFence(std.MODE_NOSUCCEED, w))
	case 1:
		return errs.First(p.OneSided.WinPost(everyone, 0, w), p.OneSided.WinStart(everyone, 0, w), all(), p.OneSided.WinComplete(w), p.OneSided.WinWait(w))
	case 2:
		return errs.First(p.OneSided.WinLockAll(0, w), all(), p.OneSided.WinFlushLocalAll(w), p.OneSided.WinUnlockAll(w))
	}
	for i, s := range steps {
		Must(0, p.OneSided.WinLock(std.LOCK_EXCLUSIVE+i%2, s.target, 0, w))
		issue(s)
		Must(0, p.OneSided.WinUnlock(s.target, w))
	}
	return nil
}

// openWindow returns a window of some flavor, its memory, and each rank's displacement for its start.
func openWindow(p *core.Process, flavor int, cells int) (w *object.Win, memory []int32, bases []int64) {
	memory, bases = make([]int32, cells), make([]int64, p.Objects.World.Size())
	switch flavor {
	case std.WIN_FLAVOR_CREATE:
		return Must(p.OneSided.WinCreate(mem.Addr(memory), 4*int64(cells), 1, nil, p.Objects.World)), memory, bases
	case std.WIN_FLAVOR_ALLOCATE, std.WIN_FLAVOR_SHARED:
		p.Connection.CreateFile = shm.CreateFile
		if p.Connection.MapFile = shm.MapFile; p.Objects.World.Rank == 3 { // so the larger jobs fall back to MapByToken
			p.Connection.MapFile = func(_ fabric.SharedFile, size int) ([]byte, error) { return shm.MapFile(fabric.SharedFile{}, size) }
		}
		// In the first only pairs of ranks share memory, so an element has near and far origins.
		if p.Connection.MapByToken = shm.MapByToken; flavor == std.WIN_FLAVOR_ALLOCATE {
			p.Connection.MemoryDomain = int(p.Objects.World.Rank / 2)
		}
		p.Connection.UsesSharedMemory = true
		base, w, err := p.OneSided.WinAllocate(4*int64(cells), 1, nil, p.Objects.World)
		return Must(w, err), mem.Slice[int32](base, cells), bases
	}
	w = Must(p.OneSided.WinCreateDynamic(nil, p.Objects.World))
	Must(0, p.OneSided.WinAttach(w, mem.Addr(memory), 4*int64(cells)))
	own := []int64{int64(mem.Addr(memory))}
	Must(p.Requests.Perform(Must(p.Collectives.Allgather(&args.Data{Addr: mem.Addr(own), Count: 1, Type: std.AINT, Names: &Names}, &args.Data{Addr: mem.Addr(bases), Count: 1, Type: std.AINT, Names: &Names}, p.Objects.World))))
	runtime.KeepAlive(own)
	return w, memory, bases
}

func TestRandomEpochsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(16) {
		size, flavor := 2+int(seed%4), std.WIN_FLAVOR_CREATE+int(seed/4)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			RunJob(t, size, seed, func(p *core.Process, world *object.Comm) {
				random, model := rand.New(rand.NewPCG(seed, 0)), make([][]int32, size)
				for rank := range model {
					model[rank] = make([]int32, size*stripe+commonCells)
				}
				w, memory, bases := openWindow(p, flavor, len(model[0]))
				for epoch := range 12 {
					steps := plan(random, model)[world.Rank]
					var results [][]int32
					assert.NoError(t, inEpoch(p, w, epoch%4, steps, func(s step) { results = append(results, issue(p, w, s, bases[s.target])) }))
					for i, s := range steps {
						assert.True(t, results[i] == nil || slices.Equal(s.fetched, results[i][:s.count]), "epoch %d: %s from rank %d", epoch, s.kind, s.target)
					}
					Sum(p, world, 0)
					assert.True(t, slices.Equal(model[world.Rank], memory), "epoch %d: rank %d's window", epoch, world.Rank)
					Sum(p, world, 0)
				}
				assert.NoError(t, p.OneSided.WinFree(w))
			})
		})
	}
}
