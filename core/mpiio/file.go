// Package mpiio is MPI's files.
//
// A view is a datatype laid over the file, so a region of a file is a datatype.Buffer whose addresses
// are offsets. Only the bytes of a region are ever written: nothing is read, changed and written back.
// System calls run without the engine's lock, on the calling thread or, for a nonblocking access, on
// a worker. Collective calls end with an agreement, so that one rank's failure is everyone's.
package mpiio

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/mount"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

const (
	// coordinator is the rank that holds the shared pointer and atomic mode's locks, and does to the file what is done only once.
	coordinator = 0
	// maxOffset leaves room to round any offset up.
	maxOffset = 1 << 62
)

// A File is one rank's part in an open file. Its methods need the engine's lock, and may release it.
type File struct {
	Comm *comm.Comm
	Mode int
	// OnWriteError is told of each failure of this rank's to store data.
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

	worker     worker
	pending    int   // accesses
	unreported error // the error of an access whose request the program has freed
}

// Name returns the name that the program opened.
func (f *File) Name() string { return string(f.name) }

func (f *File) has(mode int) bool { return f.Mode&mode != 0 }

func (f *File) isCoordinator() bool { return f.Comm.Rank == coordinator }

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

// onCoordinator has the coordinator do some work, and the others wait for its outcome.
func (f *File) onCoordinator(work func() error) (err error) {
	if f.isCoordinator() {
		err = f.unlocked(work)
	}
	return f.agree(err)
}

// WaitIdle waits for this rank's accesses.
func (f *File) WaitIdle() { f.engine.Wait(func() bool { return f.pending == 0 }) }

// flush waits for this rank's accesses and runs work, which sends them to the disk. It also returns unreported.
func (f *File) flush(work func() error) error {
	f.WaitIdle()
	err := f.unlocked(work)
	if err != nil {
		f.OnWriteError(err)
	}
	err, f.unreported = cmp.Or(f.unreported, err), nil
	return f.agree(err)
}

// Sync implements MPI_File_sync.
func (f *File) Sync() error {
	return f.flush(func() error {
		if f.has(std.MODE_RDONLY) {
			return f.dropCache()
		}
		return cmp.Or(f.sync(), f.dropCache())
	})
}

// Close implements MPI_File_close. The file is closed even if it fails.
func (f *File) Close() error {
	f.WaitIdle()
	f.Comm.CallLog.Expect(check.Release)
	deleting := f.has(std.MODE_DELETE_ON_CLOSE)
	err := f.flush(func() error {
		if deleting {
			return f.close()
		}
		return cmp.Or(f.syncChanges(), f.close())
	})
	if f.twoMounts && err == nil {
		// The server does not recall one mount's delegation when the other writes. The ranks wait for each
		// other again, since a file that is open somewhere cannot be deleted cleanly.
		f.outside(func() { mount.ReturnDelegation(f.path) })
		err = f.agree(nil)
	}
	if deleting {
		err = cmp.Or(err, f.onCoordinator(func() error { return Delete(f.path) }))
	}
	if f.kind.Caches() && (deleting || !f.has(std.MODE_RDONLY)) { // so that the program's own calls see what all ranks have done
		f.outside(func() { mount.Refresh(f.path) })
	}
	f.freeComm()
	return err
}

// Size implements MPI_File_get_size. In atomic mode it counts as a read of every byte.
func (f *File) Size() (size int64, err error) {
	if !f.atomic {
		f.outside(func() { size, err = f.size() })
		return size, err
	}
	whole := datatype.RunSummary{High: maxOffset}
	f.withRange(whole, func() {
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
	err := cmp.Or(f.checkAllowed(true), f.checkSeekable())
	if size < 0 {
		err = f.refuse(std.ERR_ARG, "size", "it is negative")
	}
	// Data in a client's cache would arrive after the change. Or the coordinator would not know of it, and put zeros there.
	syncChanges := func() error { return nil }
	if f.kind != mount.Local {
		syncChanges = f.syncChanges
	}
	if err := f.agreeOn(cmp.Or(err, f.unlocked(syncChanges)), size, "size"); err != nil {
		return err
	}
	err = f.onCoordinator(func() error { return cmp.Or(change(size), syncChanges()) })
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
	unreliable, err := f.allreduceOr(flag(!f.lockable || !f.oneClient, 1))
	if err == nil {
		f.atomic, f.ranges.needed = atomic, atomic && unreliable != 0 && !f.has(std.MODE_RDONLY)
	}
	return err
}
