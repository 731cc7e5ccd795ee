// Package mpiio is MPI's files.
//
// A view is a datatype laid over the file, so a region of a file is a datatype.Buffer whose addresses
// are offsets. Only the bytes of a region are ever written: nothing is read, changed and written back.
// System calls run without the engine's lock, on the calling thread or, for a nonblocking access, on
// a worker. Collective calls end by comparing notes, so that one rank's failure is everyone's.
package mpiio

import (
	"math/bits"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"dunlin/core/check"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/info"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
)

const (
	// keeper is the rank that holds the shared pointer, and does to the file what is done only once.
	keeper = 0
	// maxOffset leaves room to round any offset up.
	maxOffset = 1 << 62
)

// A File is one rank's part in an open file. Its methods need the engine's lock, and may release it.
type File struct {
	Comm *comm.Comm
	Mode int
	// Unwritten is told of each failure of this rank's to store data.
	Unwritten func(error)

	disk
	engine   *p2p.Engine
	doomed   string // the path to delete on closing
	sameFile bool   // all ranks have opened one file, so that any can write for the others
	hints    hints
	view     view
	atomic   bool

	position int64 // the individual pointer; like the shared one, in bytes of the view
	shared   sharedPointer

	worker  worker
	pending int   // accesses
	unheard error // of an access that the program has let go of
}

// Open implements MPI_File_open. given may be nil.
func Open(engine *p2p.Engine, parent *comm.Comm, name string, mode int, given *info.Info) (*File, error) {
	f := &File{Mode: mode, Unwritten: func(error) {}, disk: disk{name: fileName(name), fd: -1}, engine: engine, view: wholeFile()}
	f.worker.engine, f.shared.file, f.hints = engine, f, defaultHints(parent)
	f.SetHints(given)
	var err error
	if failure := parent.Perform(func(s *sched.Schedule) { f.Comm, err = parent.Dup(s) }); failure != nil || err != nil {
		return nil, first(failure, err)
	}
	f.Comm.Listener = &f.shared
	engine.Serve(f.servedCount())
	if err := f.openEverywhere(); err != nil {
		_ = f.unlocked(f.close) // nothing was written
		f.leave()
		return nil, err
	}
	return f, nil
}

// openEverywhere has only the keeper create the file. So a folder that the hosts do not share is an
// error, and not a part of the data on each.
func (f *File) openEverywhere() error {
	if err := f.agreeOn(f.checkMode(), int64(f.Mode), "amode"); err != nil {
		return err
	}
	var stat unix.Stat_t
	open := func() (err error) {
		stat, err = f.open(f.flags(), f.hints.permissions)
		return err
	}
	if err := f.onKeeper(open); err != nil {
		return err
	}
	var err error
	if !f.keeps() {
		if err = f.unlocked(open); errs.Class(err) == std.ERR_NO_SUCH_FILE {
			err = errs.New(std.ERR_NO_SUCH_FILE, "%v, though rank 0 has opened it: all ranks must name one file, in a folder that their hosts share", err)
		}
	}
	if err == nil && f.keeps() && f.has(std.MODE_DELETE_ON_CLOSE) {
		f.doomed, err = anchored(f.Name())
	}
	if f.has(std.MODE_APPEND) {
		f.shared.position = stat.Size
	}
	v := f.compare(err, int64(stat.Ino))
	f.sameFile, f.hints.blockSize = v.same, int64(stat.Blksize) //nolint:unconvert // it is narrower on arm64
	if v.err == nil && f.has(std.MODE_APPEND) {
		f.position, v.err = f.announce(stat.Size)
	}
	return v.err
}

// anchored returns a path that outlasts a change of directory. It is not cleaned, since .. may follow a link.
func anchored(name string) (string, error) {
	_, path := splitName(name)
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + path, failure(err, "find the folder of %q", name)
}

// Name returns the name that the program opened.
func (f *File) Name() string { return string(f.name) }

func (f *File) has(mode int) bool { return f.Mode&mode != 0 }

func (f *File) keeps() bool { return f.Comm.Rank == keeper }

func (f *File) checkMode() error {
	var cause string
	switch {
	case f.Mode < 0:
		cause = "it has bits that are none of a file's MPI_MODE_ constants"
	case bits.OnesCount(uint(f.Mode&(std.MODE_RDONLY|std.MODE_RDWR|std.MODE_WRONLY))) != 1:
		cause = "it needs exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY"
	case f.has(std.MODE_RDONLY) && f.has(std.MODE_CREATE|std.MODE_EXCL):
		cause = "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL"
	case f.has(std.MODE_RDWR) && f.has(std.MODE_SEQUENTIAL):
		cause = "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL"
	default:
		return nil
	}
	return f.refuse(std.ERR_AMODE, "amode", "%s", cause)
}

func (f *File) flags() int {
	flags := unix.O_RDONLY
	if f.has(std.MODE_RDWR) {
		flags = unix.O_RDWR
	} else if f.has(std.MODE_WRONLY) {
		flags = unix.O_WRONLY
	}
	if f.keeps() && f.has(std.MODE_CREATE) {
		if flags |= unix.O_CREAT; f.has(std.MODE_EXCL) {
			flags |= unix.O_EXCL
		}
	}
	return flags
}

// outside runs work on this thread, without the engine's lock.
func (f *File) outside(work func()) {
	f.engine.CountOutsideWork(1)
	f.engine.Unlocked(work)
	f.engine.CountOutsideWork(-1)
}

func (f *File) unlocked(work func() error) (err error) {
	f.outside(func() { err = work() })
	return err
}

// onKeeper has the keeper do some work, and the others wait for its outcome.
func (f *File) onKeeper(work func() error) (err error) {
	if f.keeps() {
		err = f.unlocked(work)
	}
	return f.agree(err)
}

// Settle waits for this rank's accesses.
func (f *File) Settle() { f.engine.Wait(func() bool { return f.pending == 0 }) }

// flush ends this rank's accesses and then their way to the disk. It also reports a failure that no call has.
func (f *File) flush(work func() error) error {
	f.Settle()
	err := f.unlocked(work)
	if err != nil {
		f.Unwritten(err)
	}
	err, f.unheard = first(f.unheard, err), nil
	return f.agree(err)
}

// Sync implements MPI_File_sync.
func (f *File) Sync() error {
	if f.has(std.MODE_RDONLY) {
		return f.flush(func() error { return nil })
	}
	return f.flush(f.sync)
}

// Close implements MPI_File_close. The file is closed even if it fails.
func (f *File) Close() error {
	f.Settle()
	f.Comm.Ledger.Expect(check.Release)
	err := f.flush(f.close)
	if f.has(std.MODE_DELETE_ON_CLOSE) {
		err = first(err, f.onKeeper(func() error { return Delete(f.doomed) }))
	}
	f.leave()
	return err
}

func (f *File) leave() {
	f.engine.Serve(-f.servedCount())
	f.Comm.Listener = nil
	f.Comm.Free()
}

// servedCount is 1 if other ranks may ask this one for the shared pointer.
func (f *File) servedCount() int {
	if f.keeps() && f.Comm.Size() > 1 {
		return 1
	}
	return 0
}

// Size implements MPI_File_get_size.
func (f *File) Size() (size int64, err error) {
	f.outside(func() { size, err = f.size() })
	return size, err
}

// SetSize implements MPI_File_set_size.
func (f *File) SetSize(size int64) error { return f.changeSize(size, f.resize) }

// Preallocate implements MPI_File_preallocate.
func (f *File) Preallocate(size int64) error { return f.changeSize(size, f.allocate) }

func (f *File) changeSize(size int64, change func(int64) error) error {
	f.Settle()
	err := first(f.checkAllowed(true), f.checkSeekable())
	if size < 0 {
		err = f.refuse(std.ERR_ARG, "size", "it is negative")
	}
	if err := f.agreeOn(err, size, "size"); err != nil {
		return err
	}
	return f.onKeeper(func() error { return change(size) })
}

func (f *File) checkAllowed(writing bool) error {
	switch {
	case writing && f.has(std.MODE_RDONLY):
		return f.refuse(std.ERR_READ_ONLY, "", "the file was opened with MPI_MODE_RDONLY")
	case !writing && f.has(std.MODE_WRONLY):
		return f.refuse(std.ERR_ACCESS, "", "the file was opened with MPI_MODE_WRONLY")
	}
	return nil
}

func (f *File) checkSeekable() error {
	if f.has(std.MODE_SEQUENTIAL) {
		return f.refuse(std.ERR_UNSUPPORTED_OPERATION, "", "the file was opened with MPI_MODE_SEQUENTIAL, which allows only shared and ordered accesses")
	}
	return nil
}

// Atomic implements MPI_File_get_atomicity.
func (f *File) Atomic() bool { return f.atomic }

// SetAtomic implements MPI_File_set_atomicity.
func (f *File) SetAtomic(atomic bool) error {
	f.Settle()
	var err error
	var value int64
	if atomic {
		value, err = 1, f.unlocked(func() error { return f.lock(unix.F_OFD_GETLK, unix.F_RDLCK, 0, 1) })
	}
	if err = f.agreeOn(err, value, "flag"); err == nil {
		f.atomic = atomic
	}
	return err
}
