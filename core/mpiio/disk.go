package mpiio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"dunlin/core/errs"
	"dunlin/core/mount"
	"dunlin/core/std"
	"dunlin/fabric/sys/descriptor"
)

// A disk is an open file of the operating system's. Its methods may take long, and run without the engine's lock.
type disk struct {
	name     fileName
	fd       int
	readable bool
	regular  bool
	kind     mount.Kind
	direct   bool        // accesses go past the page cache
	lockable bool        // known only in atomic mode
	changed  atomic.Bool // since the last sync
	// locking is held with a range lock, since those of one descriptor do not exclude each other, and for direct I/O.
	locking sync.Mutex
}

// A fileName is as the program gave it.
type fileName string

// String leaves out the middle of a long one, so that the cause after it fits MPI_MAX_ERROR_STRING.
func (n fileName) String() string {
	const head, tail = 100, 200
	if len(n) <= head+tail {
		return string(n)
	}
	return string(n[:head] + "..." + n[len(n)-tail:])
}

// Tests replace these, to cut calls short and make them fail.
var (
	pread  = unix.Pread
	pwrite = unix.Pwrite
)

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// splitName takes off the prefix with which ROMIO's users name a file system. It has no effect, since the
// kernel knows better. Any other colon belongs to the path.
func splitName(name string) (system, path string) {
	system, path, found := strings.Cut(name, ":")
	switch system = strings.ToLower(system); system {
	case "ufs", "nfs", "lustre", "gpfs", "xfs", "panfs", "pvfs2", "beegfs":
		if found {
			return system, path
		}
	}
	return "", name
}

func (d *disk) open(flags int, permissions uint32) (stat unix.Stat_t, err error) {
	_, path := splitName(string(d.name))
	mount.Refresh(path)
	var fs unix.Statfs_t
	try := func(flags int) error {
		d.readable = flags&unix.O_WRONLY == 0
		return uninterrupted(func() (err error) {
			d.fd, err = descriptor.AboveStdio(mount.Open(path, flags|unix.O_CLOEXEC, permissions))
			return err
		})
	}
	// confirmSize reads, if it may.
	if flags&unix.O_WRONLY == 0 || mount.KindAt(path) != mount.NFS || try(flags&^unix.O_WRONLY|unix.O_RDWR) != nil {
		err = try(flags)
	}
	if err != nil {
		d.fd = -1
		return stat, failure(err, "open %q", d.name)
	}
	err = uninterrupted(func() error { return errors.Join(unix.Fstat(d.fd, &stat), unix.Fstatfs(d.fd, &fs)) })
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = unix.EISDIR
	}
	d.regular = stat.Mode&unix.S_IFMT == unix.S_IFREG
	if d.kind, d.direct = mount.KindOf(&fs), false; err == nil && d.kind.Direct() {
		return stat, d.bypassCache()
	}
	_ = d.setFlags(0) // a link from NFS may have led elsewhere
	return stat, failure(err, "open %q", d.name)
}

// close reports the writes that a network file system has only now found it cannot keep.
func (d *disk) close() error {
	if d.fd < 0 {
		return nil
	}
	err := unix.Close(d.fd)
	if d.fd = -1; errors.Is(err, unix.EINTR) { // the descriptor is gone all the same
		return nil
	}
	return failure(err, "finish writing %q", d.name)
}

// Delete implements MPI_File_delete.
func Delete(name string) error {
	_, path := splitName(name)
	mount.Refresh(path)
	return failure(uninterrupted(func() error { return unix.Unlink(path) }), "delete %q", fileName(name))
}

// readAt fills p, unless the file ends first.
func (d *disk) readAt(p []byte, offset int64) (int64, error) {
	if d.direct && len(p) > 0 {
		return d.readDirectly(p, offset)
	}
	return d.fill(p, offset)
}

func (d *disk) fill(p []byte, offset int64) (done int64, err error) {
	for done < int64(len(p)) {
		switch n, err := pread(d.fd, p[done:], offset+done); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, failure(err, "read %q at byte %d", d.name, offset+done)
		case n == 0:
			return done, nil
		default:
			done += int64(n)
		}
	}
	return done, nil
}

// writeAt goes on after a short write, so that the next one tells the cause.
func (d *disk) writeAt(p []byte, offset int64) (done int64, err error) {
	defer d.changed.Store(true)
	for done < int64(len(p)) {
		switch n, err := pwrite(d.fd, p[done:], offset+done); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, failure(err, "write %q at byte %d", d.name, offset+done)
		case n == 0:
			return done, errs.New(std.ERR_IO, "cannot write %q at byte %d: the file system takes no more, and gives no reason", d.name, offset+done)
		default:
			done += int64(n)
		}
	}
	return done, nil
}

// checkLimit refuses to reach past the limit on a file's size, since the kernel would answer with SIGXFSZ.
func (d *disk) checkLimit(end int64) error {
	limit := unix.Rlimit{Cur: math.MaxUint64}
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) // its arguments are valid
	if d.regular && uint64(end) > limit.Cur {
		return errs.New(std.ERR_IO, "cannot write %q up to byte %d: this process's file size limit (ulimit -f) is %d bytes", d.name, end, limit.Cur)
	}
	return nil
}

func (d *disk) size() (size int64, err error) {
	err = uninterrupted(func() (err error) {
		if d.kind.Caches() {
			size, err = mount.Size(d.fd)
			return err
		}
		var stat unix.Stat_t
		err = unix.Fstat(d.fd, &stat)
		size = stat.Size
		return err
	})
	if err == nil && d.kind == mount.NFS && d.direct && d.readable {
		return d.confirmSize(size)
	}
	return size, failure(err, "find the size of %q", d.name)
}

// sync also reports the writes that the file system has taken, and found only later that it cannot keep.
func (d *disk) sync() error {
	d.changed.Store(false)
	err := uninterrupted(func() error { return unix.Fdatasync(d.fd) })
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EOPNOTSUPP) { // it has no storage to wait for
		return nil
	}
	return failure(err, "finish writing %q", d.name)
}

// syncChanges is sync, unless this rank has written nothing.
func (d *disk) syncChanges() error {
	if !d.changed.Load() {
		return nil
	}
	return d.sync()
}

func (d *disk) resize(size int64) error {
	if err := d.checkLimit(size); err != nil {
		return err
	}
	defer d.changed.Store(true)
	truncate := func(to int64) error {
		return failure(uninterrupted(func() error { return unix.Ftruncate(d.fd, to) }), "resize %q to %d bytes", d.name, size)
	}
	if d.kind == mount.NFS { // its client leaves out a change to the size that it remembers, so stop a byte short first
		now, err := d.size()
		if err == nil && now != size {
			err = truncate(size + int64(cmp.Compare(now, size)))
		}
		if err != nil {
			return err
		}
	}
	return truncate(size)
}

func (d *disk) allocate(size int64) error {
	if err := d.checkLimit(size); err != nil || size == 0 {
		return err
	}
	defer d.changed.Store(true)
	err := uninterrupted(func() error { return unix.Fallocate(d.fd, 0, 0, size) })
	if !errors.Is(err, unix.EOPNOTSUPP) {
		return failure(err, "allocate %d bytes for %q", size, d.name)
	}
	end, err := d.size() // NFS before 4.2 and older Lustre allocate only what is written
	for zeros := make([]byte, stageSize); end < size && err == nil; end += stageSize {
		_, err = d.writeAt(zeros[:min(stageSize, size-end)], end)
	}
	return err
}

var classes = map[unix.Errno]int{
	unix.ENOENT: std.ERR_NO_SUCH_FILE, unix.EEXIST: std.ERR_FILE_EXISTS,
	unix.EACCES: std.ERR_ACCESS, unix.EPERM: std.ERR_ACCESS, unix.EROFS: std.ERR_READ_ONLY,
	unix.ENOSPC: std.ERR_NO_SPACE, unix.EDQUOT: std.ERR_QUOTA,
	unix.ENAMETOOLONG: std.ERR_BAD_FILE, unix.ENOTDIR: std.ERR_BAD_FILE, unix.EISDIR: std.ERR_BAD_FILE, unix.ELOOP: std.ERR_BAD_FILE,
	unix.EBUSY: std.ERR_FILE_IN_USE, unix.ETXTBSY: std.ERR_FILE_IN_USE,
	unix.EFAULT: std.ERR_BUFFER, unix.ENOMEM: std.ERR_NO_MEM,
}

// failure turns a system call's error, if any, into MPI's.
func failure(err error, action string, args ...any) error {
	if err == nil {
		return nil
	}
	errno, _ := errors.AsType[unix.Errno](err)
	class, known := classes[errno]
	if !known {
		class = std.ERR_IO
	}
	if limit := (unix.Rlimit{}); errno == unix.EMFILE && unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil {
		err = fmt.Errorf("%w: this process's limit (ulimit -n) is %d", err, limit.Cur)
	}
	return errs.New(class, "cannot %s: %v", fmt.Sprintf(action, args...), err)
}
