// This file is compiled into the Go runtime, with fabric/sys/limit/shortage.go. It runs on the system stack,
// possibly before there is a heap.

package runtime

import (
	"internal/bytealg"
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/runtime/syscall/linux"
	"internal/stringslite"
	"unsafe"
)

var (
	printed       [2048]byte // the runtime prints only when it is about to die
	printedLength int
	lastLine      shortage
)

// dying lets only one thread print the final message. capi/threads.c takes it too.
//
//go:linkname dying dunlin_dying
//go:cgo_export_static dunlin_dying
var dying atomic.Uint32

func holdPrinted(b []byte) { printedLength += copy(printed[printedLength:], b) }

func mentions(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if stringslite.Index(text, phrase) >= 0 {
			return true
		}
	}
	return false
}

func dieInOneLine(gp *g, pc, sp uintptr) {
	for !dying.CompareAndSwap(0, 1) {
		usleep(1e6)
	}
	s, text := &lastLine, slicebytetostringtmp(&printed[0], printedLength)
	s.add("dunlin: ")
	switch {
	case mentions(text, "newosproc"):
		s.add("cannot start a thread")
		s.ofProcesses()
	case mentions(text, "netpollinit failed", "eventfd failed"):
		s.add("too many open files")
		s.ofDescriptors()
	case mentions(text, "out of memory", "cannot allocate memory", "failed to reserve", "cannot map pages"):
		s.add("out of memory")
		s.ofMemory()
	default:
		s.add("internal error, which is worth reporting: ")
		s.add(causeIn(text))
		var u unwinder
		for u.initAt(pc, sp, 0, gp, unwindSilentErrors); u.valid(); u.next() {
			if name := funcname(u.frame.fn); !stringslite.HasPrefix(name, "runtime.") && !stringslite.HasPrefix(name, "internal/") {
				s.add(", in ")
				s.add(name)
				break
			}
		}
	}
	s.length = min(s.length, len(s.line)-1)
	s.add("\n")
	write(2, unsafe.Pointer(&s.line), int32(s.length))
	exit(1)
}

// causeIn returns the one line of what the runtime has printed that says most.
func causeIn(text string) string {
	for _, label := range [...]string{"panic: ", "fatal error: "} {
		if _, rest, found := stringslite.Cut(text, label); found {
			text = rest
			break
		}
	}
	if end := bytealg.IndexByteString(text, '\n'); end >= 0 {
		return text[:end]
	}
	return text
}

// The rest is what shortage.go needs of the system.

func softRlimit(resource uintptr) uint64 {
	const prlimit = 302*goarch.IsAmd64 + 261*goarch.IsArm64
	limit := [2]uint64{noRlimit}
	linux.Syscall6(prlimit, 0, resource, 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return limit[0]
}

func locksTooMuch() bool {
	size := uintptr(min(softRlimit(rlimitLocked), 1<<46)) + 1
	p, err := sysMmap(nil, size, _PROT_NONE, _MAP_ANON|_MAP_PRIVATE, -1, 0)
	if err == 0 {
		sysMunmap(p, size)
	}
	return err == _EAGAIN
}

func openToRead(path *byte) int32 { return open(path, _O_RDONLY|_O_CLOEXEC, 0) }

func readFile(fd int32, room []byte) int {
	return int(max(read(fd, unsafe.Pointer(&room[0]), int32(len(room))), 0))
}

func closeFile(fd int32) { closefd(fd) }
