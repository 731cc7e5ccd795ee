package core

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A layout is a datatype of ints, with the indices that it takes.
type layout struct {
	*Datatype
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
func drawLayout(p *Process, random *rand.Rand, old layout) (l layout) {
	count, length, gap := 1+random.Int32N(3), 1+random.Int32N(2), random.Int32N(3)
	stride := length + gap
	switch random.IntN(6) {
	case 0:
		l.Datatype = must(p.TypeVector(false, int64(count), int64(length), int64(stride), old.Datatype))
		for i := range count {
			l.indices = append(l.indices, old.block(length, i*stride)...)
		}
	case 1:
		l.Datatype = must(p.TypeIndexed(false, []int64{int64(length), int64(count)}, []int64{0, int64(stride)}, old.Datatype))
		l.indices = append(old.block(length, 0), old.block(count, stride)...)
	case 2:
		l.Datatype = must(p.TypeCreateSubarray(false, []int64{int64(stride)}, []int64{int64(length)}, []int64{int64(gap)}, std.ORDER_C, old.Datatype))
		l.indices = old.block(length, gap)
	case 3:
		l.Datatype, l.indices = must(p.TypeDup(old.Datatype)), old.indices
	case 4:
		l.Datatype = must(p.TypeCreateStruct(false, []int64{1, int64(length)}, []int64{0, 4 * int64(stride*old.extent)}, []*Datatype{old.Datatype, old.Datatype}))
		l.indices = append(old.block(1, 0), old.block(length, stride)...)
	case 5:
		outer := must(p.TypeContiguous(false, int64(count), old.Datatype))
		_, _, _, members, _ := p.TypeGetContents(false, outer, 1, 0, 0, 1)
		if l = (layout{members[0], old.indices, 0}); l.IsPredefined() {
			l.Datatype = must(p.TypeDup(l.Datatype))
		}
		must(0, p.TypeFree(outer))
	}
	_, extent := l.Extent()
	l.extent = int32(extent / 4)
	must(0, p.TypeCommit(l.Datatype))
	return l
}

func TestFreedTypesServeWhatStillUsesThem(t *testing.T) {
	source := make([]int32, 1<<16)
	for i := range source {
		source[i] = int32(i)
	}
	for seed := range uint64(4) {
		runJob(t, 1, seed, func(p *Process, world *Comm) {
			random := rand.New(rand.NewPCG(seed, 2))
			live := []layout{{p.Datatypes.Get(std.INT), []int32{0}, 1}}
			var later []func()
			for tag := range 4000 {
				at := random.IntN(len(live))
				l := live[at]
				data, got := Data{Addr: mem.Addr(source), Count: 1, Type: l.id, Names: &testNames}, make([]int32, len(l.indices))
				check := func() { assert.Equal(t, l.indices, got, "seed %d, step %d", seed, tag) }
				switch step := random.IntN(12); {
				case step < 4 && l.extent < 1000:
					live = append(live, drawLayout(p, random, l))
				case step < 8 && at > 0:
					must(0, p.TypeFree(l.Datatype))
					live = slices.Delete(live, at, at+1)
				case step == 8:
					must(p.Pack(&data, mem.Addr(got), 4*int64(len(got)), 0, world))
					check()
				case step == 9: // a persistent send reads its type only when it is started
					send := must(p.Keep(must(p.Send(data, 0, tag, world))))
					later = append(later, func() {
						must(0, p.Start(send))
						must(p.Perform(must(p.Recv(ints(got), 0, tag, world))))
						must(p.Waitall([]*Request{send}))
						must(0, p.RequestFree(send))
						check()
					})
				case step == 10:
					spread := make([]int32, l.extent)
					data.Addr = mem.Addr(spread)
					receive := must(p.Begin(must(p.Recv(data, 0, tag, world))))
					later = append(later, func() {
						must(p.Perform(must(p.Send(ints(l.indices), 0, tag, world))))
						must(p.Waitall([]*Request{receive}))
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

func typeMakers(p *Process) map[string]func(n int64) (*Datatype, error) {
	double := p.Datatypes.Get(std.DOUBLE)
	column := must(p.TypeVector(false, 3, 1, 4, double))
	members := []*Datatype{p.Datatypes.Get(std.INT), double, p.Datatypes.Get(std.CHAR)}
	return map[string]func(int64) (*Datatype, error){
		"contiguous": func(n int64) (*Datatype, error) { return p.TypeContiguous(false, n, double) },
		"vector":     func(n int64) (*Datatype, error) { return p.TypeVector(false, 4, 2, n, double) },
		"nested":     func(n int64) (*Datatype, error) { return p.TypeVector(false, 4, 2, n, column) },
		"resized":    func(n int64) (*Datatype, error) { return p.TypeCreateResized(false, column, 0, n) },
		"on a freed type": func(n int64) (*Datatype, error) {
			padded := must(p.TypeCreateResized(false, double, 0, 8*n))
			made := must(p.TypeContiguous(false, 4, padded))
			return made, p.TypeFree(padded)
		},
		"dup": func(int64) (*Datatype, error) { return p.TypeDup(column) },
		"indexed": func(n int64) (*Datatype, error) {
			return p.TypeIndexed(false, []int64{1, 2, 1, 3}, []int64{0, 3, 7, 9 + n}, double)
		},
		"struct": func(n int64) (*Datatype, error) {
			return p.TypeCreateStruct(false, []int64{1, 2, 3}, []int64{0, 8, 24 + n}, members)
		},
		"subarray": func(n int64) (*Datatype, error) {
			return p.TypeCreateSubarray(false, []int64{8, 8, 8 + n}, []int64{2, 3, 4}, []int64{1, 1, 1}, std.ORDER_C, double)
		},
	}
}

func TestTypesMadeInALoopAllocateNothing(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, world *Comm) {
		var n int64
		for name, build := range typeMakers(p) {
			assert.Zero(t, testing.AllocsPerRun(100, func() {
				n++
				must(0, p.TypeFree(must(build(n))))
			}), "%s with new arguments", name)
			assert.Zero(t, testing.AllocsPerRun(100, func() {
				made := must(build(5))
				made.pin()
				must(0, p.TypeFree(made))
			}), "%s that is used", name)
		}
	})
}

func TestAReusedTypeIsLikeNew(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, _ *Comm) {
		for range 2 {
			made := must(p.TypeContiguous(false, 3, p.Datatypes.Get(std.INT)))
			id := made.id
			assert.False(t, made.Committed() || must(p.TypeDup(made)).Committed())
			assert.Empty(t, must(p.TypeGetName(made)))
			must(0, firstError(p.TypeCommit(made), p.TypeSetName(made, "old")))
			assert.True(t, must(p.TypeDup(made)).Committed())
			must(0, p.TypeFree(made))
			assert.Nil(t, p.Datatypes.Get(id))
		}
	})
}

func TestThePoolKeepsLittleMemory(t *testing.T) {
	runJob(t, 1, 0, func(p *Process, _ *Comm) {
		var all []*Datatype
		for n := range 400 {
			long := must(p.TypeCreateIndexedBlock(false, 1, make([]int64, 20*n), p.Datatypes.Get(std.INT)))
			all = append(all, long, must(p.TypeCreateResized(datatype.Ordinary, long, 0, 8)))
		}
		for _, made := range all {
			must(0, p.TypeFree(made))
		}
		numbers := 0
		for _, kept := range slices.Concat(p.typePool.blank, p.typePool.pinned[:]) {
			if kept != nil {
				numbers += kept.Envelope().Integers + must(kept.Contents()).Types[0].Envelope().Integers
			}
		}
		assert.Less(t, 8*numbers, 2*mostPooled)
	})
}

func BenchmarkMakeCommitAndFree(b *testing.B) {
	p := New(nil)
	p.defineDatatypes()
	for name, build := range typeMakers(p) {
		b.Run(name, func(b *testing.B) {
			for n := range int64(b.N) {
				made, _ := build(3 + n%1000)
				_ = p.TypeCommit(made)
				_ = p.TypeFree(made)
			}
		})
	}
}
