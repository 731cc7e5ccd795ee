package limit

import (
	"errors"
	"strings"
	"syscall"
	"unsafe"
)

// Explain adds the limit and its value to a message that tells of a lack of descriptors or memory,
// unless it names one.
func Explain(message string) string {
	switch says := func(text string) bool { return strings.Contains(message, text) }; {
	case says("ulimit"), says("vm.max_map_count"), says("fs.file-max"):
		return message
	case says(syscall.ENFILE.Error()):
		return message + ": raise fs.file-max"
	case says(syscall.EMFILE.Error()):
		return message + OnDescriptors()
	case says(syscall.ENOMEM.Error()), says("out of memory: cannot get"):
		return message + OnMemory()
	}
	return message
}

// OnDescriptors returns the end of a message, such as ": raise ulimit -n, which is 256".
func OnDescriptors() string { return describeShortage((*shortage).ofDescriptors) }

// OnMemory is like OnDescriptors. It is empty if only the host's memory is to blame.
func OnMemory() string { return describeShortage((*shortage).ofMemory) }

// OnProcesses is like OnDescriptors, for a fork that has failed with EAGAIN.
func OnProcesses() string { return describeShortage((*shortage).ofProcesses) }

// describeShortage is not inlined, or every caller would have its 9 KiB in its frame.
//
//go:noinline
func describeShortage(describe func(*shortage)) string {
	s := new(shortage)
	describe(s)
	return string(s.line[:s.length])
}

// RaiseDescriptors lifts the soft limit to the hard one, and reports whether it was lower. It is for when
// descriptors have run out, and not before, because a program that uses select relies on the soft limit.
func RaiseDescriptors() bool {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur == limit.Max {
		return false
	}
	limit.Cur = limit.Max
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) == nil
}

// WantDescriptors calls RaiseDescriptors unless that many are free.
func WantDescriptors(count int) {
	for range count {
		fd, _, errno := syscall.RawSyscall(syscall.SYS_EVENTFD2, 0, syscall.O_CLOEXEC, 0)
		if errno != 0 {
			RaiseDescriptors()
			return
		}
		defer syscall.Close(int(fd))
	}
}

// The rest is what shortage.go needs of the system.

func softRlimit(resource uintptr) uint64 {
	limit := syscall.Rlimit{Cur: noRlimit}
	_ = syscall.Getrlimit(int(resource), &limit) // the resource is valid
	return limit.Cur
}

// locksTooMuch reports whether mlockall has made every new mapping count against ulimit -l.
func locksTooMuch() bool {
	probe, err := syscall.Mmap(-1, 0, int(min(softRlimit(rlimitLocked), 1<<46))+1, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		_ = syscall.Munmap(probe)
	}
	return errors.Is(err, syscall.EAGAIN)
}

func openToRead(path *byte) int {
	fd, _, _ := syscall.Syscall(syscall.SYS_OPENAT, 0, uintptr(unsafe.Pointer(path)), syscall.O_RDONLY|syscall.O_CLOEXEC) // the path is absolute
	return int(fd)
}

func readFile(fd int, room []byte) int {
	n, _ := syscall.Read(fd, room) // the limit then goes unnamed
	return max(n, 0)
}

func closeFile(fd int) { _ = syscall.Close(fd) }
