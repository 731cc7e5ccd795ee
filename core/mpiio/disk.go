package mpiio

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/service"
)

// A disk is an open file of the operating system's. Its methods may take long, and run without the engine's lock.
type disk struct {
	name     fileName
	fd       int
	readable bool
	regular  bool
	// cached is set on NFS. Its clients write whole cached pages back, and read stale ones, unless the range is locked.
	cached bool
	// locking is held with a range lock, since those of one descriptor do not exclude each other.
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

// splitName takes off the prefix with which ROMIO's users name a file system. Any other colon belongs to the path.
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
	system, path := splitName(string(d.name))
	var fs unix.Statfs_t
	err = uninterrupted(func() (err error) {
		d.fd, err = service.Own(unix.Open(path, flags|unix.O_CLOEXEC, permissions))
		return err
	})
	if err != nil {
		d.fd = -1
		return stat, failure(err, "open %q", d.name)
	}
	err = uninterrupted(func() error { return errors.Join(unix.Fstat(d.fd, &stat), unix.Fstatfs(d.fd, &fs)) })
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = unix.EISDIR
	}
	d.readable, d.regular = flags&unix.O_WRONLY == 0, stat.Mode&unix.S_IFMT == unix.S_IFREG
	d.cached = system == "nfs" || system == "" && fs.Type == unix.NFS_SUPER_MAGIC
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
	return failure(uninterrupted(func() error { return unix.Unlink(path) }), "delete %q", fileName(name))
}

// readAt fills p, unless the file ends first.
func (d *disk) readAt(p []byte, offset int64) (done int64, err error) {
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

// guard runs an access to the bytes from low up to high, under a lock if it is atomic or the file system needs one.
func (d *disk) guard(low, high int64, writing, atomic bool, access func() error) error {
	if writing {
		if err := d.checkLimit(high); err != nil {
			return err
		}
	}
	if !atomic && !d.cached {
		return access()
	}
	d.locking.Lock()
	defer d.locking.Unlock()
	kind := int16(unix.F_WRLCK)
	if !writing && d.readable {
		kind = unix.F_RDLCK
	}
	if err := d.lock(unix.F_OFD_SETLKW, kind, low, high); err != nil {
		return err
	}
	err := access()
	return first(err, d.lock(unix.F_OFD_SETLK, unix.F_UNLCK, low, high))
}

func (d *disk) lock(command int, kind int16, low, high int64) error {
	err := uninterrupted(func() error {
		return unix.FcntlFlock(uintptr(d.fd), command, &unix.Flock_t{Type: kind, Start: low, Len: high - low})
	})
	if errors.Is(err, unix.ENOLCK) || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EOPNOTSUPP) {
		return errs.New(std.ERR_UNSUPPORTED_OPERATION, "cannot lock %q, as atomic mode and NFS need: %v", d.name, err)
	}
	return failure(err, "lock or unlock %q", d.name) // NFS writes the data back here
}

func (d *disk) size() (int64, error) {
	var stat unix.Stat_t
	err := d.guard(0, maxOffset, false, false, func() error {
		return failure(uninterrupted(func() error { return unix.Fstat(d.fd, &stat) }), "find the size of %q", d.name)
	})
	return stat.Size, err
}

func (d *disk) sync() error {
	if !d.regular {
		return nil
	}
	return failure(uninterrupted(func() error { return unix.Fdatasync(d.fd) }), "finish writing %q", d.name)
}

func (d *disk) resize(size int64) error {
	if err := d.checkLimit(size); err != nil {
		return err
	}
	return failure(uninterrupted(func() error { return unix.Ftruncate(d.fd, size) }), "resize %q to %d bytes", d.name, size)
}

func (d *disk) allocate(size int64) error {
	if err := d.checkLimit(size); err != nil || size == 0 {
		return err
	}
	err := uninterrupted(func() error { return unix.Fallocate(d.fd, 0, 0, size) })
	if !errors.Is(err, unix.EOPNOTSUPP) {
		return failure(err, "allocate %d bytes for %q", size, d.name)
	}
	end, err := d.size() // NFS 3 and older Lustre allocate only what is written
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
	return errs.New(class, "cannot %s: %v", fmt.Sprintf(action, args...), err)
}

func first(err, other error) error {
	if err != nil {
		return err
	}
	return other
}
