// Package libpmi joins a job through Slurm's PMI-1 library. That talks to srun itself, so it works
// whatever --mpi says.
package libpmi

import (
	"cmp"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/dl"
)

// A Library is a loaded libpmi and, after Join, the session with srun.
type Library struct {
	path                                                               string
	init, rank, size, name, put, commit, barrier, get, abort, finalize dl.Function
	space                                                              [256]byte // the name of the job's key-value space
}

// Load opens a libpmi.
func Load(path string) (*Library, error) {
	l := &Library{path: path}
	// Slurm's plugins take their symbols from the global scope.
	return l, dl.Load(path, dl.Global, map[string]*dl.Function{
		"PMI_Init": &l.init, "PMI_Get_rank": &l.rank, "PMI_Get_size": &l.size, "PMI_KVS_Get_my_name": &l.name,
		"PMI_KVS_Put": &l.put, "PMI_KVS_Commit": &l.commit, "PMI_Barrier": &l.barrier, "PMI_KVS_Get": &l.get,
		"PMI_Abort": &l.abort, "PMI_Finalize": &l.finalize,
	})
}

// Join is collective over a step of so many tasks. It checks their number because a PMI library that
// cannot reach its launcher reports a job of one.
func (l *Library) Join(tasks int, watch boot.Watch, env boot.Env) (boot.Job, error) {
	var spawned, rank, size int32
	var err error
	dl.WithSignalsBlocked(func() { err = l.check("PMI_Init", l.init.Call(uintptr(unsafe.Pointer(&spawned)))) })
	if err = cmp.Or(err,
		l.check("PMI_Get_rank", l.rank.Call(uintptr(unsafe.Pointer(&rank)))),
		l.check("PMI_Get_size", l.size.Call(uintptr(unsafe.Pointer(&size)))),
		l.check("PMI_KVS_Get_my_name", l.name.Call(uintptr(unsafe.Pointer(&l.space)), uintptr(len(l.space)))),
	); err != nil {
		return nil, err
	}
	if int(size) != tasks || rank < 0 || rank >= size {
		return nil, fmt.Errorf("%s makes this rank %d of %d, but srun started %d tasks", l.path, rank, size, tasks)
	}
	// The universe is the step, as that library's PMI_Get_universe_size has it.
	return boot.JoinSlurmStep(l, boot.Facts{Rank: int(rank), Size: tasks, AppNum: -1, UniverseSize: tasks}, watch, env)
}

func (l *Library) check(call string, status int) error {
	if status != 0 {
		return fmt.Errorf("%s in %s failed with status %d", call, l.path, status)
	}
	return nil
}

// Put implements boot.Session.
func (l *Library) Put(key, value string) error {
	return l.check("PMI_KVS_Put", l.put.Call(uintptr(unsafe.Pointer(&l.space)), uintptr(dl.String(key)), uintptr(dl.String(value))))
}

// Barrier blocks signals because the library fails on an interrupted accept. It may wait for long, so
// the signals that end a job still arrive.
func (l *Library) Barrier() (err error) {
	dl.WithSignalsBlocked(func() {
		if err = l.check("PMI_KVS_Commit", l.commit.Call(uintptr(unsafe.Pointer(&l.space)))); err == nil {
			err = l.check("PMI_Barrier", l.barrier.Call())
		}
	}, unix.SIGINT, unix.SIGTERM)
	return err
}

// Get reads the copy that the last Barrier left in this process.
func (l *Library) Get(_ int, key string) (string, error) {
	var value [pmi.ValueMax]byte
	if l.get.Call(uintptr(unsafe.Pointer(&l.space)), uintptr(dl.String(key)), uintptr(unsafe.Pointer(&value)), pmi.ValueMax) != 0 {
		return "", boot.ErrNoKey
	}
	return unix.ByteSliceToString(value[:]), nil
}

// Abort does not return.
func (l *Library) Abort(status int, _ string) {
	dl.WithSignalsBlocked(func() { l.abort.Call(uintptr(status), 0) })
}

// Finalize implements boot.Session.
func (l *Library) Finalize() error { return l.check("PMI_Finalize", l.finalize.Call()) }
