package mpiio

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/datatype"
	"dunlin/core/std"
)

func TestAtomicModeNeedsNoLocksOfTheFileSystem(t *testing.T) {
	const runs = 50
	replace(t, &pwrite, func(actual systemCall, fd int, p []byte, offset int64) (int, error) {
		runtime.Gosched()
		return actual(fd, p, offset)
	})
	team{ranks: 4, perHost: 2, seed: 1}.run(t, newPath(t, nil), std.MODE_RDWR, func(f *File, rank int) {
		f.mustView(0, must(new(datatype.Type).AsResized(false, bytesType, 0, 2).Build()))
		must(0, f.SetAtomic(true))
		f.lockable = false
		for round := range 10 {
			one, other, got := bytes.Repeat([]byte{byte(8*round + rank)}, runs), bytes.Repeat([]byte{byte(8*round + 4 + rank)}, runs), make([]byte, runs)
			begun := f.begin(Write|At, 0, datatype.Bytes(one))
			must(f.perform(Write|At|All*Kind(round%2), 0, datatype.Bytes(other)))
			must(f.perform(Read|At, 0, datatype.Bytes(got)))
			assert.Equal(t, bytes.Repeat(got[:1], runs), got)
			assert.EqualValues(t, 2*runs-1, must(f.Size()))
			must(f.wait(begun))
			runtime.KeepAlive(one)
			runtime.KeepAlive(other)
		}
	})
}

func TestRangesWaitOnlyForEarlierOnesThatOverlap(t *testing.T) {
	var locks rangeLocks
	var granted []int32
	ask := func(rank int32, low, high int64) {
		locks.serve(rank, query{low, high}, func(int64) { granted = append(granted, rank) })
	}
	ask(0, 0, 10)
	ask(1, 9, 20)
	ask(2, 15, 30)
	ask(3, 30, 40)
	assert.Equal(t, []int32{0, 3}, granted)
	locks.serve(0, query{}, func(int64) {})
	assert.Equal(t, []int32{0, 3, 1}, granted)
}
