// Package swap runs programs that were built against another MPI on the installed tree.
package swap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// CoreLibrary is the file name of the Go core, which lies beside the front ends.
const CoreLibrary = "libdunlin.so"

// auditLibrary makes the loader take Dunlin's libraries in place of a vendor's: see capi/audit.
const auditLibrary = "libdunlin-audit.so"

// Prefix returns the installed tree that holds the running command.
func Prefix() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find the installed tree: %w", err)
	}
	return filepath.Dir(filepath.Dir(self)), nil
}

// Setting returns the "LD_AUDIT=..." that runs any MPI program on the tree that holds the running command.
// It keeps the audit libraries of inherited, the variable's present value, except another Dunlin's.
func Setting(inherited string) (string, error) {
	prefix, err := Prefix()
	if err != nil {
		return "", err
	}
	library := filepath.Join(prefix, "lib", auditLibrary)
	if _, err := os.Stat(library); err != nil {
		return "", fmt.Errorf("the installed tree is incomplete: %w", err)
	}
	if strings.Contains(library, ":") {
		return "", fmt.Errorf("the loader cannot use a path with ':' in it: move %s", prefix)
	}
	others := slices.DeleteFunc(filepath.SplitList(inherited), func(path string) bool {
		return filepath.Base(path) == auditLibrary
	})
	return "LD_AUDIT=" + strings.Join(append(others, library), ":"), nil
}

// IgnoredBy tells whether a program would run as another user or group. The loader then ignores LD_AUDIT.
func IgnoredBy(path string) bool {
	var file syscall.Stat_t
	return syscall.Stat(path, &file) == nil &&
		(file.Mode&syscall.S_ISUID != 0 && int(file.Uid) != os.Getuid() || file.Mode&syscall.S_ISGID != 0 && int(file.Gid) != os.Getgid())
}
