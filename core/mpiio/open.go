package mpiio

import (
	"cmp"
	"hash/crc32"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/info"
	"dunlin/core/mount"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// Open implements MPI_File_open. given may be nil.
func Open(engine *p2p.Engine, parent *comm.Comm, name string, mode int, given *info.Info, getenv func(string) string) (*File, error) {
	f := &File{Mode: mode, OnWriteError: func(error) {}, disk: disk{name: fileName(name), fd: -1}, engine: engine, view: wholeFile()}
	f.worker.engine, f.hints = engine, defaultHints(parent)
	f.SetHints(given)
	var err error
	if failure := parent.Perform(func(s *sched.Schedule) { f.Comm, err = parent.Dup(s) }); failure != nil || err != nil {
		return nil, cmp.Or(failure, err)
	}
	f.listen()
	if err := f.openEverywhere(getenv); err != nil {
		f.outside(f.undoOpen)
		f.freeComm()
		return nil, err
	}
	return f, nil
}

// undoOpen removes the file only if it is certainly new, since another try would then fail.
func (f *File) undoOpen() {
	created := f.fd >= 0 && f.flags()&unix.O_EXCL != 0
	_ = f.close() // nothing was written
	if created {
		_ = Delete(f.Name()) // the open's own failure is the one to report
	}
}

// An identity is what a rank has found under the name that it gave.
type identity struct {
	name, boot          uint32 // checksums; boot is 0 where it does not matter, or is not known
	kind                mount.Kind
	device, inode, size int64
}

// What some rank may have found. The ranks OR these together.
const (
	otherFile   = 1 << iota // than the coordinator's
	otherDevice             // likewise
	opaqueCache             // a file system that is mount.Opaque, and not trusted
	onNFS
)

// openEverywhere has only the coordinator create the file. So a folder that the hosts do not share is an
// error, and not a part of the data on each.
func (f *File) openEverywhere(getenv func(string) string) error {
	trusted, err := settings.TrustFileSystem.Read(getenv)
	if err := f.agreeOn(cmp.Or(f.checkMode(), err), int64(f.Mode), "amode"); err != nil {
		return err
	}
	var own identity
	if err := f.onCoordinator(func() error { return f.openHere(&own) }); err != nil {
		return err
	}
	theirs, err := broadcast(f, own)
	if f.has(std.MODE_APPEND) {
		f.position, f.shared.position = theirs.size, theirs.size
	}
	if err == nil && !f.isCoordinator() {
		err = f.unlocked(func() error { return f.openAfterCoordinator(&own, theirs, trusted != 0) })
	}
	if err := f.agree(err); err != nil {
		return err
	}
	found, err := f.allreduceOr(flag(own.inode != theirs.inode || own.differsFrom(theirs), otherFile) | flag(own.device != theirs.device, otherDevice) |
		flag(own.kind == mount.Opaque && trusted == 0, opaqueCache) | flag(own.kind == mount.NFS && f.regular, onNFS))
	f.sameFile, f.oneClient = found&otherFile == 0, found&otherDevice == 0 && !f.hints.spread
	if err != nil || f.oneClient || f.has(std.MODE_RDONLY) {
		return err
	}
	if found&onNFS != 0 && found&otherDevice != 0 {
		f.twoMounts, err = f.anyHostHasTwoMounts(own)
	}
	if err == nil && found&opaqueCache != 0 {
		return f.shareOpaque()
	}
	return err
}

// anyHostHasTwoMounts reports whether two ranks under one kernel reach the file through different caches.
func (f *File) anyHostHasTwoMounts(own identity) (bool, error) {
	all, err := comm.Allgather(f.Comm, struct{ boot, device uint32 }{own.boot, uint32(own.device)})
	devices := map[uint32]uint32{}
	for _, m := range all {
		if device, seen := devices[m.boot]; seen && device != m.device {
			return true, err
		}
		devices[m.boot] = m.device
	}
	return false, err
}

func flag(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

func (f *File) openHere(found *identity) error {
	_, path := splitName(f.Name())
	stat, err := f.open(f.flags(), f.hints.permissions)
	if err != nil {
		return err
	}
	f.hints.blockSize = int64(stat.Blksize) //nolint:unconvert // it is narrower on arm64
	*found = identity{name: crc32.ChecksumIEEE([]byte(path)), kind: f.kind, device: int64(stat.Dev), inode: int64(stat.Ino)}
	if f.kind == mount.NFS || f.kind == mount.Local && f.hints.spread { // hosts that are made alike number their files alike
		found.boot = crc32.ChecksumIEEE([]byte(procfs.BootID()))
	}
	if f.path, err = absolute(path); err != nil && f.has(std.MODE_DELETE_ON_CLOSE) {
		return failure(err, "find the folder of %q", f.name)
	}
	if f.isCoordinator() && f.has(std.MODE_APPEND) {
		found.size, err = f.size()
		return err
	}
	return nil
}

// absolute returns a path that outlasts a change of directory. It is not cleaned, since .. may follow a link.
func absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + path, err
}

// openAfterCoordinator opens the file that the coordinator has.
func (f *File) openAfterCoordinator(own *identity, theirs identity, trusted bool) error {
	const advice = "all ranks must name one file, in a folder that their hosts share"
	err := f.openHere(own)
	missed := errs.Class(err) == std.ERR_NO_SUCH_FILE || err == nil && own.kind == mount.NFS && own.inode != theirs.inode
	if missed && f.has(std.MODE_CREATE) {
		_, path := splitName(f.Name())
		_ = f.close() // nothing was written
		mount.Forget(path)
		err = f.openHere(own)
	}
	switch {
	case errs.Class(err) == std.ERR_NO_SUCH_FILE:
		return errs.New(std.ERR_NO_SUCH_FILE, "%v, though rank 0 has opened it: %s", err, advice)
	case err == nil && !trusted && f.regular && !f.has(std.MODE_RDONLY) && own.name == theirs.name && own.differsFrom(theirs):
		return errs.New(std.ERR_BAD_FILE, "cannot write %q: it is not the file that rank 0 has opened by that name, so each would get a part of the data: %s. "+
			"%s=1 allows it", f.name, advice, settings.TrustFileSystem.Name)
	}
	return err
}

// differsFrom answers only where the numbers can be compared: others' inodes may be numbered by each client.
func (i identity) differsFrom(other identity) bool {
	if i.kind != other.kind {
		return false
	}
	if i.kind == mount.Local {
		return i.inode != other.inode || i.device != other.device || i.boot != other.boot && i.boot != 0 && other.boot != 0
	}
	return i.kind == mount.NFS && i.inode != other.inode
}

// shareOpaque prepares several clients to write a file on a system whose caches are unknown. One whose locks
// do not reach the other clients knows nothing of them, and may store its own copy of the file over theirs.
func (f *File) shareOpaque() error {
	var held bool
	try := func(offset int64) error { return f.lock(unix.F_OFD_SETLK, unix.F_WRLCK, offset, offset+1) }
	offset := maxOffset + rand.Int64N(maxOffset/2) // beyond all data, and apart from other jobs
	if f.isCoordinator() {
		f.outside(func() { held = try(offset) == nil })
	}
	offset, err := broadcast(f, offset)
	err = cmp.Or(err, f.unlocked(func() error {
		if !f.isCoordinator() {
			held = isHeld(try(offset))
		}
		if !held {
			return errs.New(std.ERR_UNSUPPORTED_OPERATION, "cannot write %q from several hosts or mounts: it is on FUSE, 9P or AFS, and locks do not reach "+
				"between them, so one's cache could overwrite another's data. Use another file system, or set %s=1 if this one keeps every host's writes",
				f.name, settings.TrustFileSystem.Name)
		}
		if f.kind != mount.Opaque {
			return nil
		}
		return f.bypassCache()
	}))
	if err = f.agree(err); err == nil && f.isCoordinator() {
		f.outside(func() { _ = f.unlock(offset, offset+1) }) // it is in nobody's way
	}
	return err
}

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
	if f.isCoordinator() && f.has(std.MODE_CREATE) {
		if flags |= unix.O_CREAT; f.has(std.MODE_EXCL) {
			flags |= unix.O_EXCL
		}
	}
	return flags
}
