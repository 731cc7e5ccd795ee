// Package memlock tells how much memory a device may keep in place for this process.
package memlock

import (
	"fmt"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Unlimited is the limit of a process that has none.
const Unlimited = math.MaxInt

// Raise lifts the soft limit to the hard one, and returns it in bytes.
func Raise() int {
	var limit unix.Rlimit
	if exempt() || unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil {
		return Unlimited
	}
	if unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}) == nil {
		limit.Cur = limit.Max
	}
	return int(min(limit.Cur, Unlimited))
}

// exempt reports whether the process has CAP_IPC_LOCK, which counts only in the first user namespace.
func exempt() bool {
	const firstUserNamespace = 0xEFFFFFFD
	var namespace unix.Stat_t
	var sets [2]unix.CapUserData
	return unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) == nil &&
		sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0 &&
		(unix.Stat("/proc/self/ns/user", &namespace) != nil || namespace.Ino == firstUserNamespace)
}

// Pinned returns the bytes that devices have charged to the limit so far, or 0 if the kernel does not say.
func Pinned() int {
	status, _ := os.ReadFile("/proc/self/status")
	_, value, _ := strings.Cut(string(status), "\nVmPin:")
	var kib int
	_, _ = fmt.Sscan(value, &kib)
	return kib << 10
}

// Describe follows the name of a process that has too low a limit.
func Describe(limit int) string {
	return fmt.Sprintf("may lock only %d KiB of memory (ulimit -l): set memlock to unlimited on every host", limit>>10)
}
