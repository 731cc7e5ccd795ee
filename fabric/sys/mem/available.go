package mem

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// Exhausted is the error, or the panic, for memory that cannot be had, in bytes.
type Exhausted int

func (e Exhausted) Error() string {
	var limits []string
	name := func(flag string, resource int) {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			limits = append(limits, fmt.Sprintf("ulimit %s is %d KiB", flag, limit.Cur>>10))
		}
	}
	name("-v", unix.RLIMIT_AS)
	name("-d", unix.RLIMIT_DATA)
	var host unix.Sysinfo_t
	if unix.Sysinfo(&host) == nil {
		limits = append(limits, fmt.Sprintf("this host has %d MiB of memory and swap", (host.Totalram+host.Totalswap)*uint64(host.Unit)>>20))
	}
	return fmt.Sprintf("out of memory: cannot get %d more bytes: %s", uint(e), strings.Join(limits, ", and "))
}

func tryMap(size int) ([]byte, error) {
	block, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, Exhausted(size)
	}
	return block, nil
}

// CheckAvailable returns Exhausted if so many more bytes cannot be had. It comes before an allocation whose size
// is the program's choice, because Go's runtime cannot recover from one that fails.
func CheckAvailable(bytes int64) error {
	const few = 16 << 20
	if uint64(bytes) < few {
		return nil
	}
	block, err := tryMap(int(bytes))
	if err == nil {
		_ = unix.Munmap(block) // it cannot fail for a whole mapping
	}
	return err
}

// Mapped reports whether all of the n bytes at addr are in the address space. It touches none of them.
func Mapped(addr uintptr, n int64) bool {
	const addressSpace = 1 << 57
	if addr >= addressSpace || uint64(n) >= addressSpace {
		return false
	}
	if UnderValgrind() { // it takes msync for a read of the whole range, and checks buffers itself
		return true
	}
	skew := addr % uintptr(unix.Getpagesize())
	// With MS_ASYNC, Linux does nothing but check the range.
	_, _, errno := unix.Syscall(unix.SYS_MSYNC, addr-skew, uintptr(n)+skew, unix.MS_ASYNC)
	return errno != unix.ENOMEM
}
