package mpiio

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// zeros is data that stays alive.
var zeros = make([]byte, 1<<20)

func assertFailure(t *testing.T, err error, class int, texts ...string) {
	t.Helper()
	assert.Equal(t, std.ErrorName(class), std.ErrorName(errs.Class(err)), "%v", err)
	for _, text := range texts {
		assert.ErrorContains(t, err, text)
	}
}

func TestInterleavedRanksMakeFewSystemCalls(t *testing.T) {
	calls := 0
	count := func(actual systemCall, fd int, p []byte, offset int64) (int, error) {
		calls++
		return actual(fd, p, offset)
	}
	replace(t, &pwrite, count)
	replace(t, &pread, count)
	team{ranks: 4, perHost: 2}.run(t, newPath(t, nil), std.MODE_RDWR, func(f *File, _ int) {
		f.viewInTurns(8)
		data := make([]byte, 1<<16)
		must(f.perform(Write|All, 0, datatype.Bytes(data)))
		must(f.perform(Read|At|All, 0, datatype.Bytes(data)))
		runtime.KeepAlive(data)
	})
	require.Equal(t, 4, calls, "a write and a read on each host")
}

func TestRoundsSkipWhatNobodyWants(t *testing.T) {
	path := newPath(t, nil)
	team{ranks: 2, hints: map[string]string{"cb_buffer_size": "16"}}.run(t, path, std.MODE_RDWR, func(f *File, rank int) {
		f.mustView(int64(rank), must(new(datatype.Type).AsHvector(false, 2, 1, 1<<36, bytesType).Build()))
		assert.EqualValues(t, 2, must(f.perform(Write|All, 0, datatype.Bytes(zeros[:2]))))
	})
	require.EqualValues(t, 1<<36+2, must(os.Stat(path)).Size())
}

func TestOneRanksFailureIsEveryones(t *testing.T) {
	for errno, class := range map[unix.Errno]int{unix.ENOSPC: std.ERR_NO_SPACE, unix.EDQUOT: std.ERR_QUOTA, unix.EIO: std.ERR_IO, 0: std.ERR_IO} {
		for _, gather := range []string{"enable", "disable"} {
			t.Run(errno.Error()+" "+gather, func(t *testing.T) {
				const bad = 5003
				fail := func(actual systemCall, fd int, p []byte, offset int64) (int, error) {
					if offset == bad && errno == 0 {
						return 0, nil
					} else if offset == bad {
						return -1, errno
					} else if offset < bad {
						p = p[:min(int64(len(p)), bad-offset)]
					}
					return actual(fd, p, offset)
				}
				replace(t, &pwrite, fail)
				replace(t, &pread, fail)
				path, hints := newPath(t, zeros), map[string]string{"romio_cb_write": gather, "romio_cb_read": gather, "cb_buffer_size": "1024"}
				var told atomic.Int32
				team{ranks: 3, hints: hints}.run(t, path, std.MODE_RDWR, func(f *File, _ int) {
					f.OnWriteError = func(error) { told.Add(1) }
					f.viewInTurns(100)
					data := make([]byte, 4000)
					n, err := f.perform(Write|At|All, 0, datatype.Bytes(data))
					assert.Zero(t, n)
					assertFailure(t, err, class, path, "cannot write", "byte 5003")
					if errno != 0 {
						_, err = f.wait(f.begin(Read|At|All, 0, datatype.Bytes(data)))
						assertFailure(t, err, class, path, "cannot read")
					}
					runtime.KeepAlive(data)
				})
				require.EqualValues(t, 1, told.Load())
			})
		}
	}
}

func TestAFailureThatNobodyWaitsForComesOutAtClose(t *testing.T) {
	team{ranks: 2}.run(t, "/dev/full", std.MODE_WRONLY, func(f *File, rank int) {
		if rank == 1 {
			f.begin(Write, 0, datatype.Bytes(zeros)).Abandon()
		}
		assertFailure(t, f.Close(), std.ERR_NO_SPACE, "/dev/full")
	})
}

func TestOneRanksMistakeKeepsNoOtherWaiting(t *testing.T) {
	path := newPath(t, nil)
	team{ranks: 3}.run(t, path, std.MODE_RDWR, func(f *File, rank int) {
		_, err := f.perform(Write|At|All, -int64(rank/2), datatype.Bytes(zeros[:10]))
		assertFailure(t, err, std.ERR_ARG, "before the start", path)
		assertFailure(t, f.SetSize(int64(rank)), std.ERR_NOT_SAME)
		assertFailure(t, f.SetAtomic(rank == 0), std.ERR_NOT_SAME)
		backwards := must(new(datatype.Type).AsHvector(false, 2, 1, 2-int64(rank)*4, bytesType).Build())
		assertFailure(t, f.SetView(View{0, bytesType, backwards, native}, nil), std.ERR_IO, "filetype")
		assert.Equal(t, wholeFile(), f.view)
		_, err = f.perform(Write|At, maxOffset, datatype.Bytes(zeros[:1]))
		assertFailure(t, err, std.ERR_ARG, "outside any file")
	})
	require.Empty(t, must(os.ReadFile(path)))
}

func TestOpeningFailsOnEveryRank(t *testing.T) {
	path := newPath(t, nil)
	dir := filepath.Dir(path)
	team{ranks: 3}.each(func(r p2ptest.Rank, world *comm.Comm) {
		refuses := func(name string, mode, class int, text string) {
			_, err := Open(r.Engine, world, name, mode, nil, os.Getenv)
			assertFailure(t, err, class, text)
		}
		const create = std.MODE_CREATE | std.MODE_WRONLY
		refuses(dir+"/absent/data", create, std.ERR_NO_SUCH_FILE, "absent/data")
		refuses(path+"/below", create, std.ERR_BAD_FILE, "data/below")
		refuses(dir, std.MODE_RDONLY, std.ERR_BAD_FILE, "is a directory")
		refuses(string(bytes.Repeat([]byte("x"), 9000)), create, std.ERR_BAD_FILE, `xxx": file name too long`)
		refuses(path, create|std.MODE_EXCL, std.ERR_FILE_EXISTS, path)
		refuses(path, std.MODE_CREATE, std.ERR_AMODE, "exactly one")
		refuses(path, std.MODE_RDONLY<<min(world.Rank, 1), std.ERR_NOT_SAME, "every rank")
		refuses([]string{path, path, path + "2"}[world.Rank], create, std.ERR_NO_SUCH_FILE, "hosts share")
		for range 2 { // the first leaves no file in the second's way
			refuses(path+[]string{"1", "1", "2"}[world.Rank], create|std.MODE_EXCL, std.ERR_NO_SUCH_FILE, "hosts share")
		}
	})
}

func TestRanksWithFilesOfTheirOwnWriteOnlyThose(t *testing.T) {
	paths := []string{newPath(t, nil), newPath(t, nil)}
	team{ranks: 2}.each(func(r p2ptest.Rank, world *comm.Comm) {
		f := must(Open(r.Engine, world, paths[world.Rank], std.MODE_WRONLY, nil, os.Getenv))
		f.viewInTurns(1)
		data := []byte("ab")
		must(f.perform(Write|All, 0, datatype.Bytes(data)))
		assert.NoError(t, f.Close())
		runtime.KeepAlive(data)
	})
	require.Equal(t, "a\x00b", string(must(os.ReadFile(paths[0]))))
	require.Equal(t, "\x00a\x00b", string(must(os.ReadFile(paths[1]))))
}

func TestNonblockingCollectivesStartWithoutTheOtherRanks(t *testing.T) {
	var started atomic.Bool
	team{ranks: 2}.run(t, newPath(t, nil), std.MODE_RDWR, func(f *File, rank int) {
		f.viewInTurns(4)
		for rank == 1 && !started.Load() {
			f.engine.Progress()
		}
		one, other := f.begin(Write|All, 0, datatype.Bytes(zeros[:400])), f.begin(Write|All, 0, datatype.Bytes(zeros[:40]))
		started.Store(true)
		assert.EqualValues(t, 40, must(f.wait(other)))
		assert.EqualValues(t, 400, must(f.wait(one)))
		assert.EqualValues(t, 880, must(f.Size()))
	})
}

func TestSharedClaimsKeepTheirOrder(t *testing.T) {
	const each = 100
	path, numbers := newPath(t, nil), make([]byte, 2*each)
	for i := range numbers {
		numbers[i] = byte(i)
	}
	team{ranks: 3, seed: 1}.run(t, path, std.MODE_WRONLY, func(f *File, rank int) {
		for i := 0; rank > 0 && i < each; i++ {
			f.begin(Write|Shared, 0, datatype.Bytes(numbers[(rank-1)*each+i:][:1]))
		}
	})
	var byRank [2][]byte
	for _, number := range must(os.ReadFile(path)) {
		byRank[number/each] = append(byRank[number/each], number)
	}
	require.Equal(t, numbers, append(byRank[0], byRank[1]...))
	require.Len(t, must(os.ReadDir(filepath.Dir(path))), 1)
}

func TestExternal32ScalesTheViewAndReadsWholeValues(t *testing.T) {
	long, path := datatype.Predefined(std.LONG), newPath(t, nil)
	team{ranks: 1}.run(t, path, std.MODE_RDWR, func(f *File, _ int) {
		spaced, four := must(new(datatype.Type).AsVector(false, 4, 1, 2, long).Build()), must(new(datatype.Type).AsContiguous(false, 4, long).Build())
		must(0, f.SetView(View{0, long, spaced, external32}, nil))
		out, in := []int64{1, -2, 3}, []int64{9, 9, 9, 9}
		assert.EqualValues(t, 24, must(f.perform(Write, 0, datatype.Buffer{Addr: mem.Addr(out), Count: 3, Type: long})))
		assert.EqualValues(t, 3, must(f.Position()))
		assert.Equal(t, []byte{0, 0, 0, 1, 0, 0, 0, 0, 255, 255, 255, 254, 0, 0, 0, 0, 0, 0, 0, 3}, must(os.ReadFile(path)))
		assert.NoError(t, f.SetSize(18))
		assert.EqualValues(t, 16, must(f.wait(f.begin(Read|At, 0, datatype.Buffer{Addr: mem.Addr(in), Count: 1, Type: four}))))
		assert.Equal(t, []int64{out[0], out[1], 9, 9}, in)
	})
}

func TestAViewForReadingMayOverlap(t *testing.T) {
	team{ranks: 2, hints: map[string]string{"romio_cb_read": "enable"}}.run(t, newPath(t, []byte("abcdef")), std.MODE_RDONLY, func(f *File, _ int) {
		f.mustView(0, must(new(datatype.Type).AsHvector(false, 3, 3, 1, bytesType).Build()))
		got := make([]byte, 12)
		assert.Equal(t, "abcbcdcdef", string(got[:must(f.perform(Read|All, 0, datatype.Bytes(got)))]))
	})
}

func FuzzNamesAndHints(f *testing.F) {
	f.Add("nfs:/a:b", "cb_nodes", "99999999999999999999")
	f.Add("results-12:30", "cb_buffer_size", "-1")
	f.Add("UFS:", "striping_unit", "3")
	f.Fuzz(func(t *testing.T, name, key, value string) {
		if system, path := splitName(name); system == "" {
			require.Equal(t, name, path)
		} else {
			require.Equal(t, ":"+path, name[len(name)-len(path)-1:])
		}
		a := Access{file: &File{hints: hints{bufferSize: defaultBufferSize, ranks: 3, aggregators: 1}}}
		a.file.hints.set(key, value)
		p := a.info().plan
		require.Contains(t, []int64{1, 2, 3}, p.aggregators)
		require.True(t, 0 < p.window(maxOffset) && p.window(maxOffset) <= p.bufferSize && p.bufferSize <= maxBufferSize)
	})
}
