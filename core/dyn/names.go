package dyn

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/errs"
	"dunlin/core/settings"
	"dunlin/core/std"
	"dunlin/fabric/service"
)

// A published name is a file in a folder of the user's, and holds the port's name. Its publisher keeps
// two of its bytes locked, so the name lapses however that process ends.
const (
	claimedByte = iota // from before the file is written
	writtenByte
)

// Names are those that a process has published.
type Names struct{ files map[string]int } // descriptors, by path

// fileOf returns a service's file, and makes the folder.
func fileOf(service string, getenv func(string) string) (string, error) {
	folder := settings.NamesDir.Read(getenv)
	if folder == "" && getenv("HOME") == "" {
		return "", errors.New("HOME is not set")
	} else if folder == "" {
		folder = filepath.Join(getenv("HOME"), ".dunlin", "names")
	}
	folder, err := filepath.Abs(folder)
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	var status unix.Stat_t
	if err == nil && unix.Stat(folder, &status) == nil && (int(status.Uid) != unix.Geteuid() || status.Mode&0o022 != 0) {
		err = fmt.Errorf("another user could write to %s", folder)
	}
	return filepath.Join(folder, fmt.Sprintf("%x", sha256.Sum256([]byte(service)))), err
}

func unusable(class int, cause error) error {
	return errs.New(class, "cannot use the folder of published names (%s chooses it): %v", settings.NamesDir.Name, cause)
}

func open(path string, flags int) (int, error) {
	fd, err := service.Own(unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600))
	if err != nil {
		return -1, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// lock uses locks of the open file, which closing another descriptor does not undo.
func lock(fd, command int, offset int64) (free bool, err error) {
	region := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	if err = unix.FcntlFlock(uintptr(fd), command, &region); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return false, nil
	}
	return command == unix.F_OFD_SETLK || region.Type == unix.F_UNLCK, os.NewSyscallError("locking a file", err)
}

func isAt(fd int, path string) bool {
	var opened, named unix.Stat_t
	return unix.Fstat(fd, &opened) == nil && unix.Stat(path, &named) == nil && opened.Ino == named.Ino
}

// claim returns -1 if the file is another's.
func claim(path string) (int, error) {
	for {
		fd, err := open(path, unix.O_RDWR|unix.O_CREAT)
		if err != nil {
			return -1, err
		}
		free, err := lock(fd, unix.F_OFD_SETLK, claimedByte)
		if err == nil && free && isAt(fd, path) {
			return fd, nil
		}
		if unix.Close(fd); err != nil || !free {
			return -1, err
		}
	}
}

// Publish implements MPI_Publish_name.
func (n *Names) Publish(service, port string, getenv func(string) string) error {
	path, err := fileOf(service, getenv)
	if err != nil {
		return unusable(std.ERR_SERVICE, err)
	}
	fd, err := claim(path)
	if err != nil {
		return unusable(std.ERR_SERVICE, err)
	} else if fd < 0 {
		return errs.Arg(std.ERR_SERVICE, "service_name", "a running process has published it already")
	}
	n.withdraw(path) // another process may have unpublished it
	if n.files == nil {
		n.files = map[string]int{}
	}
	n.files[path] = fd
	if err = os.WriteFile(path, []byte(port), 0o600); err == nil {
		_, err = lock(fd, unix.F_OFD_SETLK, writtenByte)
	}
	if err != nil {
		n.withdraw(path)
		return unusable(std.ERR_SERVICE, err)
	}
	return nil
}

func (n *Names) withdraw(path string) {
	if fd, own := n.files[path]; own {
		if isAt(fd, path) {
			_ = unix.Unlink(path) // without its lock it means nothing
		}
		unix.Close(fd)
		delete(n.files, path)
	}
}

// find reports false for a name that no running process has published.
func find(path string) (port string, found bool, err error) {
	fd, err := open(path, unix.O_RDWR)
	if err == nil {
		defer unix.Close(fd)
		var lapsed bool
		if lapsed, err = lock(fd, unix.F_OFD_GETLK, writtenByte); lapsed || err != nil {
			return "", false, err
		}
		// A network file system shows another host's writes only to a later open.
		var text []byte
		text, err = os.ReadFile(path)
		port = string(text)
	}
	if errors.Is(err, unix.ENOENT) {
		return "", false, nil
	}
	return port, err == nil, err
}

// Lookup implements MPI_Lookup_name.
func Lookup(service string, getenv func(string) string) (string, error) {
	path, err := fileOf(service, getenv)
	if err != nil {
		return "", unusable(std.ERR_NAME, err)
	}
	switch port, found, err := find(path); {
	case err != nil:
		return "", unusable(std.ERR_NAME, err)
	case !found:
		return "", errs.Arg(std.ERR_NAME, "service_name", "no running process has published it in %s", filepath.Dir(path))
	default:
		return port, nil
	}
}

// Unpublish implements MPI_Unpublish_name, which any of the user's processes may call.
func (n *Names) Unpublish(service, port string, getenv func(string) string) error {
	path, err := fileOf(service, getenv)
	if err != nil {
		return unusable(std.ERR_SERVICE, err)
	}
	switch published, found, err := find(path); {
	case err != nil:
		return unusable(std.ERR_SERVICE, err)
	case !found:
		return errs.Arg(std.ERR_SERVICE, "service_name", "no running process has published it")
	case strings.TrimSpace(published) != strings.TrimSpace(port):
		return errs.Arg(std.ERR_SERVICE, "service_name", "it is published with another port")
	}
	if err := os.Remove(path); err != nil {
		return unusable(std.ERR_SERVICE, err)
	}
	n.withdraw(path)
	return nil
}

// Close withdraws the names that are left.
func (n *Names) Close() {
	for path := range n.files {
		n.withdraw(path)
	}
}
