package mount

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxLinks bounds the symbolic links that are followed, as the kernel bounds its own.
const maxLinks = 40

// Refresh makes the next use of a path find what is there now. A client of NFS remembers for up to a
// minute what a name led to, or that it led nowhere, unless it sees that the folder has changed. So this
// asks the server about each folder on the way, and then about the file.
func Refresh(path string) {
	links := maxLinks
	refresh(path, &links)
}

func refresh(path string, links *int) {
	if filepath.IsAbs(path) { // the folder that it starts from counts too
		path = "/." + path
	} else {
		path = "./" + path
	}
	for start, end := 0, 1; end <= len(path); end++ {
		if end < len(path) && path[end] != '/' {
			continue
		}
		if next, err := os.Readlink(path[:end]); err == nil && *links > 0 {
			if *links--; filepath.IsAbs(next) {
				start = 0
			}
			refresh(path[:start]+next, links)
		}
		if !revalidate(path[:end], end < len(path)) {
			return
		}
		start = end + 1
	}
}

// revalidate reports false if nothing is at the path.
func revalidate(path string, folder bool) bool {
	var status unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_FORCE_SYNC, unix.STATX_CTIME|unix.STATX_SIZE, &status)
	if folder && lacksStatx(err) { // opening a folder does as much, if it may be read
		var fd int
		if fd, err = unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			unix.Close(fd)
		}
	}
	return !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENAMETOOLONG)
}

// lacksStatx tells of a kernel before 4.11, or of a container's filter from that time.
func lacksStatx(err error) bool { return errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) }

// target follows the symbolic links at a path's end, even to a file that is missing.
func target(path string) string {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = folder + next
		}
		path = next
	}
	return path
}

// Forget makes a client of NFS drop what it remembers of a file that should exist. Refresh is not enough
// in version 3, if the folder has changed twice within one tick of the server's clock. An exclusive create
// always goes to the server.
func Forget(path string) {
	if path = target(path); KindAt(path) != NFS {
		return
	}
	if fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0); err == nil {
		unix.Close(fd)
		_ = unix.Unlink(path) // the caller is about to find it missing
	}
}

// ReturnDelegation makes a client of NFS give up its read delegation for a closed file, if the file may be written.
// While the client has one, not even Refresh changes the size or the pages that it remembers. Opening for
// writing returns it, and Linux's server grants another only if the file is open for reading too.
func ReturnDelegation(path string) {
	if KindAt(path) != NFS {
		return
	}
	if fd, err := Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0); err == nil {
		// The client takes any change that it learns of on returning one for its own, and keeps its pages.
		_ = unix.Fadvise(fd, 0, 0, unix.FADV_DONTNEED) // it fails only for what has no cache
		unix.Close(fd)
	}
}

// Open is open(2), with direct I/O on NFS and SMB. It must be asked for that early: SMB's client would otherwise fail
// each access while it has a lease, and NFS's would accept a delegation, and then not ask the server about locks.
func Open(path string, flags int, permissions uint32) (int, error) {
	if KindAt(path).Direct() {
		if fd, err := unix.Open(path, flags|unix.O_DIRECT, permissions); !errors.Is(err, unix.EINVAL) { // as for a pipe
			return fd, err
		}
	}
	return unix.Open(path, flags, permissions)
}

// Size returns an open file's size as the server has it. The client then drops pages that are out of date.
func Size(fd int) (int64, error) {
	var status unix.Statx_t
	err := unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_SIZE|unix.STATX_MTIME, &status)
	if lacksStatx(err) { // under direct I/O, NFS asks the server for this too
		return unix.Seek(fd, 0, unix.SEEK_END)
	}
	return int64(status.Size), err
}
