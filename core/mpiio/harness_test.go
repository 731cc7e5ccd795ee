package mpiio

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/info"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/std"
)

var bytesType = datatype.Predefined(std.BYTE)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A team is ranks that open one file.
type team struct {
	ranks, perHost int
	seed           uint64
	hints          map[string]string
}

func newPath(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.WriteFile(path, contents, 0o600))
	return path
}

func (m team) each(body func(r p2ptest.Rank, world *comm.Comm)) {
	p2ptest.Run(m.ranks, m.seed, func(r p2ptest.Rank) {
		hostOf := func(process int) int { return process / max(m.perHost, 1) }
		if m.perHost == 0 {
			hostOf = func(int) int { return 0 }
		}
		body(r, must(comm.Predefined(r.Engine, group.Range(m.ranks), r.World.Rank, hostOf)))
	})
}

// run calls body on each rank, between opening the file and closing it.
func (m team) run(t *testing.T, name string, mode int, body func(f *File, rank int)) {
	m.each(func(r p2ptest.Rank, world *comm.Comm) {
		hints := info.New()
		for key, value := range m.hints {
			assert.NoError(t, hints.Set(key, value))
		}
		f := must(Open(r.Engine, world, name, mode, hints, os.Getenv))
		body(f, int(world.Rank))
		if f.fd >= 0 {
			assert.NoError(t, f.Close())
		}
	})
}

func (f *File) mustView(disp int64, filetype *datatype.Type) {
	must(0, f.SetView(View{disp, bytesType, filetype, native}, nil))
}

// viewInTurns has the ranks take turns at runs of the file.
func (f *File) viewInTurns(run int64) {
	turn := must(new(datatype.Type).AsContiguous(false, run, bytesType).Build())
	f.mustView(run*int64(f.Comm.Rank), must(new(datatype.Type).AsResized(false, turn, 0, run*int64(f.Comm.Size())).Build()))
}

func (f *File) begin(kind Kind, offset int64, data datatype.Buffer) *Access {
	a := must(f.Prepare(Spec{Kind: kind, Offset: offset, Data: data}, nil))
	a.Start()
	return a
}

func (f *File) wait(a *Access) (int64, error) {
	f.engine.Wait(a.Done)
	return a.Outcome()
}

func (f *File) perform(kind Kind, offset int64, data datatype.Buffer) (int64, error) {
	a, err := f.Prepare(Spec{Kind: kind, Offset: offset, Data: data}, nil)
	if err != nil {
		return 0, err
	}
	a.Perform()
	return a.Outcome()
}

type systemCall = func(fd int, p []byte, offset int64) (int, error)

// replace wraps pread or pwrite for the rest of a test. The wrapper runs on one thread at a time.
func replace(t *testing.T, call *systemCall, wrapper func(actual systemCall, fd int, p []byte, offset int64) (int, error)) {
	var mutex sync.Mutex
	actual := *call
	*call = func(fd int, p []byte, offset int64) (int, error) {
		mutex.Lock()
		defer mutex.Unlock()
		return wrapper(actual, fd, p, offset)
	}
	t.Cleanup(func() { *call = actual })
}
