package object_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/args"
	. "dunlin/core/coretest"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A layout is a datatype of ints, with the indices that it takes.
type layout struct {
	*object.Datatype
	indices []int32
	extent  int32
}

func (l layout) block(length, first int32) (indices []int32) {
	for item := range length {
		for _, index := range l.indices {
			indices = append(indices, (first+item)*l.extent+index)
		}
	}
	return indices
}

// drawLayout has few choices, so that arguments often repeat and often do not.
func drawLayout(p *core.Process, random *rand.Rand, old layout) (l layout) {
	count, length, gap := 1+random.Int32N(3), 1+random.Int32N(2), random.Int32N(3)
	stride := length + gap
	switch random.IntN(6) {
	case 0:
		l.Datatype = Must(p.Datatypes.TypeVector(false, int64(count), int64(length), int64(stride), old.Datatype))
		for i := range count {
			l.indices = append(l.indices, old.block(length, i*stride)...)
		}
	case 1:
		l.Datatype = Must(p.Datatypes.TypeIndexed(false, []int64{int64(length), int64(count)}, []int64{0, int64(stride)}, old.Datatype))
		l.indices = append(old.block(length, 0), old.block(count, stride)...)
	case 2:
		l.Datatype = Must(p.Datatypes.TypeCreateSubarray(false, []int64{int64(stride)}, []int64{int64(length)}, []int64{int64(gap)}, std.ORDER_C, old.Datatype))
		l.indices = old.block(length, gap)
	case 3:
		l.Datatype, l.indices = Must(p.Datatypes.TypeDup(old.Datatype)), old.indices
	case 4:
		l.Datatype = Must(p.Datatypes.TypeCreateStruct(false, []int64{1, int64(length)}, []int64{0, 4 * int64(stride*old.extent)}, []*object.Datatype{old.Datatype, old.Datatype}))
		l.indices = append(old.block(1, 0), old.block(length, stride)...)
	case 5:
		outer := Must(p.Datatypes.TypeContiguous(false, int64(count), old.Datatype))
		_, _, _, members, _ := p.Datatypes.TypeGetContents(false, outer, 1, 0, 0, 1)
		if l = (layout{members[0], old.indices, 0}); l.IsPredefined() {
			l.Datatype = Must(p.Datatypes.TypeDup(l.Datatype))
		}
		Must(0, p.Datatypes.TypeFree(outer))
	}
	_, extent := l.Extent()
	l.extent = int32(extent / 4)
	Must(0, p.Datatypes.TypeCommit(l.Datatype))
	return l
}

func TestFreedTypesServeWhatStillUsesThem(t *testing.T) {
	source := make([]int32, 1<<16)
	for i := range source {
		source[i] = int32(i)
	}
	for seed := range uint64(4) {
		RunJob(t, 1, seed, func(p *core.Process, world *object.Comm) {
			random := rand.New(rand.NewPCG(seed, 2))
			live := []layout{{p.Objects.Datatypes.Get(std.INT), []int32{0}, 1}}
			var later []func()
			for tag := range 4000 {
				at := random.IntN(len(live))
				l := live[at]
				data, got := args.Data{Addr: mem.Addr(source), Count: 1, Type: l.Handle(), Names: &Names}, make([]int32, len(l.indices))
				check := func() { assert.Equal(t, l.indices, got, "seed %d, step %d", seed, tag) }
				switch step := random.IntN(12); {
				case step < 4 && l.extent < 1000:
					live = append(live, drawLayout(p, random, l))
				case step < 8 && at > 0:
					Must(0, p.Datatypes.TypeFree(l.Datatype))
					live = slices.Delete(live, at, at+1)
				case step == 8:
					Must(p.Datatypes.Pack(&data, mem.Addr(got), 4*int64(len(got)), 0, world))
					check()
				case step == 9: // a persistent send reads its type only when it is started
					send := Must(p.Requests.Keep(Must(p.PointToPoint.Send(&data, 0, tag, world))))
					later = append(later, func() {
						Must(0, p.Requests.Start(send))
						Must(p.Requests.Perform(Must(p.PointToPoint.Recv(Ints(got), 0, tag, world))))
						Must(p.Requests.Waitall([]*request.Request{send}))
						Must(0, p.Requests.RequestFree(send))
						check()
					})
				case step == 10:
					spread := make([]int32, l.extent)
					data.Addr = mem.Addr(spread)
					receive := Must(p.Requests.Begin(Must(p.PointToPoint.Recv(&data, 0, tag, world))))
					later = append(later, func() {
						Must(p.Requests.Perform(Must(p.PointToPoint.Send(Ints(l.indices), 0, tag, world))))
						Must(p.Requests.Waitall([]*request.Request{receive}))
						for i, index := range l.indices {
							got[i] = spread[index]
						}
						check()
					})
				case len(later) > 8:
					for _, finish := range later {
						finish()
					}
					later = nil
				}
			}
			for _, finish := range later {
				finish()
			}
		})
	}
}

func typeMakers(p *core.Process) map[string]func(n int64) (*object.Datatype, error) {
	double := p.Objects.Datatypes.Get(std.DOUBLE)
	column := Must(p.Datatypes.TypeVector(false, 3, 1, 4, double))
	members := []*object.Datatype{p.Objects.Datatypes.Get(std.INT), double, p.Objects.Datatypes.Get(std.CHAR)}
	return map[string]func(int64) (*object.Datatype, error){
		"contiguous": func(n int64) (*object.Datatype, error) { return p.Datatypes.TypeContiguous(false, n, double) },
		"vector":     func(n int64) (*object.Datatype, error) { return p.Datatypes.TypeVector(false, 4, 2, n, double) },
		"nested":     func(n int64) (*object.Datatype, error) { return p.Datatypes.TypeVector(false, 4, 2, n, column) },
		"resized":    func(n int64) (*object.Datatype, error) { return p.Datatypes.TypeCreateResized(false, column, 0, n) },
		"on a freed type": func(n int64) (*object.Datatype, error) {
			padded := Must(p.Datatypes.TypeCreateResized(false, double, 0, 8*n))
			made := Must(p.Datatypes.TypeContiguous(false, 4, padded))
			return made, p.Datatypes.TypeFree(padded)
		},
		"dup": func(int64) (*object.Datatype, error) { return p.Datatypes.TypeDup(column) },
		"indexed": func(n int64) (*object.Datatype, error) {
			return p.Datatypes.TypeIndexed(false, []int64{1, 2, 1, 3}, []int64{0, 3, 7, 9 + n}, double)
		},
		"struct": func(n int64) (*object.Datatype, error) {
			return p.Datatypes.TypeCreateStruct(false, []int64{1, 2, 3}, []int64{0, 8, 24 + n}, members)
		},
		"subarray": func(n int64) (*object.Datatype, error) {
			return p.Datatypes.TypeCreateSubarray(false, []int64{8, 8, 8 + n}, []int64{2, 3, 4}, []int64{1, 1, 1}, std.ORDER_C, double)
		},
	}
}

func TestTypesMadeInALoopAllocateNothing(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, world *object.Comm) {
		var n int64
		for name, build := range typeMakers(p) {
			assert.Zero(t, testing.AllocsPerRun(100, func() {
				n++
				Must(0, p.Datatypes.TypeFree(Must(build(n))))
			}), "%s with new arguments", name)
			assert.Zero(t, testing.AllocsPerRun(100, func() {
				made := Must(build(5))
				made.Pin()
				Must(0, p.Datatypes.TypeFree(made))
			}), "%s that is used", name)
		}
	})
}

func TestAReusedTypeIsLikeNew(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, _ *object.Comm) {
		for range 2 {
			made := Must(p.Datatypes.TypeContiguous(false, 3, p.Objects.Datatypes.Get(std.INT)))
			id := made.Handle()
			assert.False(t, made.Committed || Must(p.Datatypes.TypeDup(made)).Committed)
			assert.Empty(t, Must(p.Datatypes.TypeGetName(made)))
			Must(0, errs.First(p.Datatypes.TypeCommit(made), p.Datatypes.TypeSetName(made, "old")))
			assert.True(t, Must(p.Datatypes.TypeDup(made)).Committed)
			Must(0, p.Datatypes.TypeFree(made))
			assert.Nil(t, p.Objects.Datatypes.Get(id))
		}
	})
}

func TestThePoolKeepsLittleMemory(t *testing.T) {
	RunJob(t, 1, 0, func(p *core.Process, _ *object.Comm) {
		var all []*object.Datatype
		for n := range 400 {
			long := Must(p.Datatypes.TypeCreateIndexedBlock(false, 1, make([]int64, 20*n), p.Objects.Datatypes.Get(std.INT)))
			all = append(all, long, Must(p.Datatypes.TypeCreateResized(datatype.Ordinary, long, 0, 8)))
		}
		for _, made := range all {
			Must(0, p.Datatypes.TypeFree(made))
		}
		numbers := 0
		for _, kept := range p.Objects.Pooled() {
			if kept != nil {
				numbers += kept.Envelope().Integers + Must(kept.Contents()).Types[0].Envelope().Integers
			}
		}
		assert.Less(t, 8*numbers, 2*object.MostPooled)
	})
}

func BenchmarkMakeCommitAndFree(b *testing.B) {
	p := core.New(nil)
	p.Objects.DefineConstants()
	for name, build := range typeMakers(p) {
		b.Run(name, func(b *testing.B) {
			for n := range int64(b.N) {
				made, _ := build(3 + n%1000)
				_ = p.Datatypes.TypeCommit(made)
				_ = p.Datatypes.TypeFree(made)
			}
		})
	}
}
