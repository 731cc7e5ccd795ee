package dyn

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/errs"
	"dunlin/core/mount"
	"dunlin/core/std"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/settings"
)

// A published name is a file in a folder of the user's. It appears whole, with a line about its publisher
// and then the port's name. The publisher keeps two of its bytes locked, so the name lapses however that
// process ends. Where locks do not reach, that line has to do.
const (
	claimedByte = iota // also by whoever removes a name that has lapsed
	publishedByte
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
	path := filepath.Join(folder, fmt.Sprintf("%x", sha256.Sum256([]byte(service))))
	if err == nil {
		mount.Refresh(path)
		err = os.MkdirAll(folder, 0o700)
	}
	var status unix.Stat_t
	if err == nil && unix.Stat(folder, &status) == nil && (int(status.Uid) != unix.Geteuid() || status.Mode&0o022 != 0) {
		err = fmt.Errorf("another user could write to %s", folder)
	}
	return path, err
}

func unusable(class int, cause error) error {
	return errs.New(class, "cannot use the folder of published names (%s chooses it): %v", settings.NamesDir.Name, cause)
}

func open(path string, flags int) (int, error) {
	fd, err := descriptor.AboveStdio(mount.Open(path, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600))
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
	return command == unix.F_OFD_SETLK || region.Type == unix.F_UNLCK, err
}

// take reports false if another has the byte. It need not have been locked: some file systems have no locks.
func take(fd int, offset int64) bool {
	free, _ := lock(fd, unix.F_OFD_SETLK, offset)
	return free
}

func isAt(fd int, path string) bool {
	var opened, named unix.Stat_t
	mount.Refresh(path)
	return unix.Fstat(fd, &opened) == nil && unix.Stat(path, &named) == nil && opened.Ino == named.Ino
}

func isGone(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESTALE) }

// An entry is what a name's file says.
type entry struct {
	publisher
	port  string
	state liveness
}

// read returns a name's open file, or nil if there is none.
func read(path string) (*os.File, entry, error) {
	fd, err := open(path, unix.O_RDWR)
	if isGone(err) {
		return nil, entry{}, nil
	} else if err != nil {
		return nil, entry{}, err
	}
	file := os.NewFile(uintptr(fd), path)
	text, err := io.ReadAll(file)
	if err != nil {
		if file.Close(); isGone(err) {
			err = nil
		}
		return nil, entry{}, err
	}
	line, port, _ := strings.Cut(string(text), "\n")
	e := entry{publisher: parsePublisher(line), port: port}
	e.state = e.livenessFrom(thisProcess(fd), fd)
	return file, e, nil
}

// writeDraft writes a name's file under another name.
func writeDraft(draft, port string) (text string, err error) {
	fd, err := open(draft, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(fd), draft)
	text = fmt.Sprintf("%v\n%s", thisProcess(fd), port)
	_, err = file.WriteString(text)
	return text, errors.Join(err, file.Close())
}

// install gives a draft the name's path, unless that is taken, in one step even without locks.
func install(draft, path string) error {
	err := unix.Link(draft, path)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENOSYS) { // there are no hard links
		err = unix.Renameat2(unix.AT_FDCWD, draft, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
	}
	if err != nil {
		return &os.PathError{Op: "create", Path: path, Err: err}
	}
	return nil
}

// claim returns the descriptor of the name's new file, or -1 if it is worth another try.
func claim(path, port string) (int, error) {
	draft := fmt.Sprintf("%s.%x", path, rand.Uint64())
	defer os.Remove(draft)
	text, err := writeDraft(draft, port)
	if err == nil {
		err = install(draft, path)
	}
	if errors.Is(err, unix.EEXIST) {
		return -1, removeLapsed(path)
	} else if err != nil {
		return -1, unusable(std.ERR_SERVICE, err)
	}
	fd, err := open(path, unix.O_RDWR)
	if isGone(err) {
		return -1, nil
	} else if err != nil {
		return -1, unusable(std.ERR_SERVICE, errors.Join(err, os.Remove(path)))
	}
	// Until it is locked, another may take it for lapsed, and put its own in its place.
	if !holds(fd, text) || !take(fd, claimedByte) || !take(fd, publishedByte) || !isAt(fd, path) {
		unix.Close(fd)
		return -1, nil
	}
	if mount.KindAt(path) == mount.NFS {
		time.Sleep(serverTick) // so that removing the draft changes the folder's time, which is what other clients watch
	}
	return fd, nil
}

func holds(fd int, text string) bool {
	found := make([]byte, len(text)+1)
	n, err := unix.Pread(fd, found, 0)
	return err == nil && string(found[:n]) == text
}

// removeLapsed clears the way for a new publisher, or says why it cannot.
func removeLapsed(path string) error {
	mount.Refresh(path)
	file, e, err := read(path)
	if err != nil {
		return unusable(std.ERR_SERVICE, err)
	} else if file == nil {
		return nil
	}
	defer file.Close()
	switch fd := int(file.Fd()); {
	case e.state == running:
		return errs.Arg(std.ERR_SERVICE, "service_name", "a running process has published it already")
	case e.state == unknown:
		return errs.Arg(std.ERR_SERVICE, "service_name", "process %d on %s has published it, and the folder's locks do not tell whether that still runs. "+
			"If it does not, remove %s", e.pid, e.host, path)
	case take(fd, claimedByte) && isAt(fd, path):
		_ = unix.Unlink(path) // if it stays, the tries run out
	}
	return nil
}

const (
	// serverTick is the most that a file server's clock stands still.
	serverTick = 10 * time.Millisecond
	// claimTries is far more than competing publishers cause. A file system that never shows a change must not cause a hang.
	claimTries = 100
)

// Publish implements MPI_Publish_name.
func (n *Names) Publish(service, port string, getenv func(string) string) error {
	path, err := fileOf(service, getenv)
	if err != nil {
		return unusable(std.ERR_SERVICE, err)
	}
	for try := range claimTries {
		time.Sleep(time.Duration(try) * time.Millisecond / 10)
		if fd, err := claim(path, port); err != nil {
			return err
		} else if fd >= 0 {
			n.withdraw(path) // another process may have unpublished it
			if n.files == nil {
				n.files = map[string]int{}
			}
			n.files[path] = fd
			return nil
		}
	}
	return unusable(std.ERR_SERVICE, fmt.Errorf("%s can be neither created nor removed", path))
}

func (n *Names) withdraw(path string) {
	if fd, own := n.files[path]; own {
		if isAt(fd, path) {
			_ = unix.Unlink(path) // it lapses when this process ends
		}
		unix.Close(fd)
		delete(n.files, path)
	}
}

// find reports false for a name that is not published, or whose publisher is known to have ended.
func find(path string) (port string, found bool, err error) {
	file, e, err := read(path)
	if file == nil {
		return "", false, err
	}
	file.Close()
	return e.port, e.state != ended, nil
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
