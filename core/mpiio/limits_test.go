package mpiio

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// repeated is n bytes that take the memory of one.
func repeated(n int64) datatype.Buffer {
	return datatype.Buffer{Addr: mem.Addr(zeros), Count: n, Type: must(new(datatype.Type).AsResized(false, bytesType, 0, 0).Build())}
}

func TestTheSharedPointerDoesNotWrap(t *testing.T) {
	path := newPath(t, nil)
	team{ranks: 4}.run(t, path, std.MODE_RDWR, func(f *File, rank int) {
		must(0, f.MoveSharedTo(7, std.SEEK_SET))
		for _, kind := range []Kind{Ordered, Shared} {
			_, err := f.perform(Write|kind, 0, repeated(maxOffset))
			assertFailure(t, err, std.ERR_ARG, "outside any file")
			assert.EqualValues(t, 7, f.SharedPosition())
		}
		if rank == 0 {
			assertFailure(t, f.MoveSharedTo(0, std.SEEK_SET), std.ERR_NOT_SAME)
		} else {
			assertFailure(t, f.MoveSharedTo((std.SEEK_SET^std.SEEK_CUR)<<48, std.SEEK_CUR), std.ERR_NOT_SAME)
		}
	})
	require.Empty(t, must(os.ReadFile(path)))
}

func TestOffsetsDoNotWrap(t *testing.T) {
	team{ranks: 1}.run(t, newPath(t, zeros), std.MODE_RDONLY, func(f *File, _ int) {
		double := datatype.Predefined(std.DOUBLE)
		must(0, f.SetView(View{maxOffset - 8, double, double, native}, nil))
		for _, offset := range []int64{1, 1 << 61, math.MaxInt64, math.MinInt64} {
			_, err := f.ByteOffset(offset + 1)
			assertFailure(t, err, std.ERR_ARG)
			_, err = f.perform(Read|At, offset, datatype.Bytes(make([]byte, 8)))
			assertFailure(t, err, std.ERR_ARG)
		}
		must(0, f.MoveTo(1, std.SEEK_SET))
		assertFailure(t, f.MoveTo(math.MaxInt64, std.SEEK_CUR), std.ERR_ARG)

		// Tiles that overlap make a view far longer than its file.
		f.mustView(0, must(new(datatype.Type).AsResized(false, must(new(datatype.Type).AsContiguous(false, 1<<44, bytesType).Build()), 0, 1).Build()))
		assertFailure(t, f.MoveTo(0, std.SEEK_END), std.ERR_ARG, "outside any file")

		huge := must(new(datatype.Type).AsContiguous(false, math.MaxInt64, bytesType).Build())
		must(0, f.SetView(View{0, huge, huge, native}, nil))
		assert.EqualValues(t, 1, f.view.etypes(maxOffset))
	})
}

func TestExternal32WritesNothingOfDataThatDoesNotFit(t *testing.T) {
	long, path := datatype.Predefined(std.LONG), newPath(t, nil)
	team{ranks: 2}.run(t, path, std.MODE_RDWR, func(f *File, rank int) {
		told := 0
		f.OnWriteError = func(error) { told++ }
		must(0, f.SetView(View{0, long, long, external32}, nil))
		out := []int64{1, 5000000000 * int64(rank)}
		_, err := f.perform(Write|Ordered, 0, datatype.Buffer{Addr: mem.Addr(out), Count: 2, Type: long})
		assertFailure(t, err, std.ERR_CONVERSION, path, "is 5000000000,")
		assert.Equal(t, rank, told, out)
	})
	require.Empty(t, must(os.ReadFile(path)))
}
