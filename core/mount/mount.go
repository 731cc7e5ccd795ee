// Package mount tells what a file system promises to processes on different hosts, and gets past what
// a network file system's client remembers.
package mount

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A Kind is a class of file systems.
type Kind int64

// The kinds.
const (
	// Coherent ones, such as Lustre and GPFS, keep their clients' caches in step. Unknown ones count as such.
	Coherent Kind = iota
	// Local ones are on a disk or in memory of this host's.
	Local
	// NFS writes whole cached pages back, and reads stale ones. Direct I/O gets past its cache.
	NFS
	// SMB is like NFS under some mount options.
	SMB
	// Opaque ones may have a cache that no system call gets past, such as a FUSE daemon's.
	Opaque
)

const zfsMagic, vboxsfMagic = 0x2fc12fc1, 0x786f4256

// KindOf classifies what statfs has returned.
func KindOf(fs *unix.Statfs_t) Kind {
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, zfsMagic:
		return Local
	case unix.NFS_SUPER_MAGIC:
		return NFS
	case unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC:
		return SMB
	case unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.CODA_SUPER_MAGIC, vboxsfMagic:
		return Opaque
	}
	return Coherent
}

// KindAt returns the kind that holds a path, or would hold it. If its folder is missing too, that is Coherent.
func KindAt(path string) Kind {
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil {
		folder, _ := filepath.Split(target(path))
		_ = unix.Statfs(folder+".", &fs)
	}
	return KindOf(&fs)
}

// Caches reports whether a client may miss what another has done.
func (k Kind) Caches() bool { return k >= NFS }

// Direct reports whether direct I/O is all that it takes to get past the client's cache.
func (k Kind) Direct() bool { return k == NFS || k == SMB }

// SharesLocks reports whether a lock on an open file is seen on every host that sees the file.
func SharesLocks(fd int) bool {
	var stat unix.Stat_t
	var fs unix.Statfs_t
	if unix.Fstat(fd, &stat) != nil || unix.Fstatfs(fd, &fs) != nil {
		return false
	}
	if kind := KindOf(&fs); kind == Local || kind == Opaque {
		return kind == Local
	}
	table, _ := os.ReadFile("/proc/self/mountinfo") // without it the answer is no
	return sharesLocks(string(table), fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
}

var localLockOptions = []string{"nolock", "local_lock=all", "local_lock=posix", "localflock", "noflock", "nobrl", "localflocks"}

// sharesLocks finds a device in a table of mounts, whose lines are described in proc_pid_mountinfo(5).
func sharesLocks(table, device string) bool {
	for line := range strings.Lines(table) {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 3 || mount[2] != device || len(system) < 2 {
			continue
		}
		options := strings.Split(system[len(system)-1], ",")
		switch system[0] {
		case "lustre":
			return slices.Contains(options, "flock")
		case "beegfs": // a file of its own has the option, which is off by default
			return false
		}
		return !slices.ContainsFunc(options, func(option string) bool { return slices.Contains(localLockOptions, option) })
	}
	return false
}
