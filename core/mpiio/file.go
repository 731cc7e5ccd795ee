// Package mpiio is MPI's files.
//
// A view is a datatype laid over the file, so a region of a file is a datatype.Buffer whose addresses
// are offsets. Only the bytes of a region are ever written: nothing is read, changed and written back.
// System calls run without the engine's lock, on the calling thread or, for a nonblocking access, on
// a worker. Collective calls end by comparing notes, so that one rank's failure is everyone's.
package mpiio

import (
	"dunlin/core/check"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/mount"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

const (
	// keeper is the rank that holds the shared pointer and atomic mode's locks, and does to the file what is done only once.
	keeper = 0
	// maxOffset leaves room to round any offset up.
	maxOffset = 1 << 62
)

// A File is one rank's part in an open file. Its methods need the engine's lock, and may release it.
type File struct {
	Comm *comm.Comm
	Mode int
	// Unwritten is told of each failure of this rank's to store data.
	OnWriteError func(error)

	disk
	engine    *p2p.Engine
	path      string // absolute
	sameFile  bool   // all ranks have opened one file, so that any can write for the others
	oneClient bool   // and through one mount on one host
	twoMounts bool   // of NFS on some host, and the file may be written
	hints     hints
	view      view
	atomic    bool

	position int64 // the individual pointer; like the shared one, in bytes of the view
	shared   sharedPointer
	ranges   rangeLocks

	worker  worker
	pending int   // accesses
	unheard error // of an access that the program has let go of
}

// Name returns the name that the program opened.
func (f *File) Name() string { return string(f.name) }

func (f *File) has(mode int) bool { return f.Mode&mode != 0 }

func (f *File) keeps() bool { return f.Comm.Rank == keeper }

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

// WaitIdle waits for this rank's accesses.
func (f *File) WaitIdle() { f.engine.Wait(func() bool { return f.pending == 0 }) }

// flush ends this rank's accesses and then their way to the disk. It also reports a failure that no call has.
func (f *File) flush(work func() error) error {
	f.WaitIdle()
	err := f.unlocked(work)
	if err != nil {
		f.OnWriteError(err)
	}
	err, f.unheard = first(f.unheard, err), nil
	return f.agree(err)
}

// Sync implements MPI_File_sync.
func (f *File) Sync() error {
	return f.flush(func() error {
		if f.has(std.MODE_RDONLY) {
			return f.dropCache()
		}
		return first(f.sync(), f.dropCache())
	})
}

// Close implements MPI_File_close. The file is closed even if it fails.
func (f *File) Close() error {
	f.WaitIdle()
	f.Comm.CallLog.Expect(check.Release)
	doomed := f.has(std.MODE_DELETE_ON_CLOSE)
	err := f.flush(func() error {
		if doomed {
			return f.close()
		}
		return first(f.syncChanges(), f.close())
	})
	if f.twoMounts && err == nil {
		// The server does not recall one mount's delegation when the other writes. The ranks wait for each
		// other again, since a file that is open somewhere cannot be deleted cleanly.
		f.outside(func() { mount.ReturnDelegation(f.path) })
		err = f.agree(nil)
	}
	if doomed {
		err = first(err, f.onKeeper(func() error { return Delete(f.path) }))
	}
	if f.kind.Caches() && (doomed || !f.has(std.MODE_RDONLY)) { // so that the program's own calls see what all ranks have done
		f.outside(func() { mount.Refresh(f.path) })
	}
	f.leave()
	return err
}

// Size implements MPI_File_get_size. In atomic mode it counts as a read of every byte.
func (f *File) Size() (size int64, err error) {
	if !f.atomic {
		f.outside(func() { size, err = f.size() })
		return size, err
	}
	whole := datatype.RunSummary{High: maxOffset}
	f.holding(whole, func() {
		err = f.guard(whole, false, true, func() (err error) {
			size, err = f.size()
			return err
		})
	})
	return size, err
}

// SetSize implements MPI_File_set_size.
func (f *File) SetSize(size int64) error { return f.changeSize(size, f.resize) }

// Preallocate implements MPI_File_preallocate.
func (f *File) Preallocate(size int64) error { return f.changeSize(size, f.allocate) }

func (f *File) changeSize(size int64, change func(int64) error) error {
	f.WaitIdle()
	err := first(f.checkAllowed(true), f.checkSeekable())
	if size < 0 {
		err = f.refuse(std.ERR_ARG, "size", "it is negative")
	}
	// Data in a client's cache would land after the change. Or the keeper would not know of it, and put zeros there.
	settle := func() error { return nil }
	if f.kind != mount.Local {
		settle = f.syncChanges
	}
	if err := f.agreeOn(first(err, f.unlocked(settle)), size, "size"); err != nil {
		return err
	}
	err = f.onKeeper(func() error { return first(change(size), settle()) })
	if err == nil && f.kind.Caches() {
		f.outside(func() { _, _ = f.size() }) // only to tell this client
	}
	return err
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
	f.WaitIdle()
	if err := f.agreeOn(nil, flag(atomic, 1), "flag"); err != nil {
		return err
	}
	if atomic {
		f.outside(f.probeLocks)
	}
	// Only within one client is a file system's lock known to exclude the other ranks.
	unreliable, err := f.union(flag(!f.lockable || !f.oneClient, 1))
	if err == nil {
		f.atomic, f.ranges.needed = atomic, atomic && unreliable != 0 && !f.has(std.MODE_RDONLY)
	}
	return err
}
