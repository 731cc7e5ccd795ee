package main

// Preemption is by signal, so it is off, and the number of processors has to do with threads, not cores.
const godebug = "asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0"

// The library runs in a process whose signals, limits and environment are the program's.
var libraryEdits = []edit{
	// The program's signal handlers run on whatever stack is current, and know nothing of Go's 2 KB.
	{"runtime/stack.go", "stackMin = 2048", "stackMin = 256 << 10"},
	{"runtime/proc.go", "malg(4096)", "malg(stackMin)"},
	{"runtime/os_linux.go", "malg(32 * 1024)", "malg(256 << 10)"},

	// The runtime installs no signal handler and changes none. Its threads keep the mask that the
	// front end loads it with, but for faults and SIGPROF, without which gprof's figures are wrong.
	{"runtime/signal_unix.go", "if (isarchive || islibrary) && !preinit {", "if isarchive || islibrary {"},
	{"runtime/sigtab_linux_generic.go", `_SigNotify + _SigUnblock + _SigIgn, "SIGCHLD`, `_SigNotify + _SigIgn, "SIGCHLD`},
	{"runtime/sigtab_linux_generic.go", `_SigSetStack + _SigUnblock, "signal 34"`, `_SigSetStack, "signal 34"`},

	// A thread's first malloc or free reserves 64 MiB of address space. The runtime uses them only for a
	// few words at a time, such as a new thread's arguments, so each block can be a page.
	{"runtime/cgo/libcgo.h", "#undef nil", `#include <sys/mman.h>
extern void die_without_thread(void) __attribute__((weak)); // in capi/threads.c
static inline void *map_block(size_t size) {
	void *block = mmap(NULL, size, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0);
	if (block == MAP_FAILED)
		die_without_thread();
	return block;
}
#define malloc(size) map_block(size)
#define free(block) munmap(block, 1)
#undef nil`},

	// The monitor thread would wake up to 8,500 times a second.
	{"runtime/proc.go", "idle == 0 { // start with 20us sleep...\n\t\t\tdelay = 20", "idle == 0 {\n\t\t\tdelay = 10 * 1000"},

	// The program's GOGC, GOMEMLIMIT and the like are not meant for this runtime. It reads GODEBUG
	// in a second place, before the rest.
	{"runtime/runtime1.go", "envs[i] = gostring(argv_index(argv, argc+1+i))\n\t}", "}\n\t" +
		`envs = []string{"GOMAXPROCS=4", "GODEBUG=` + godebug + `"}`},
	{"runtime/proc.go", "return env, true", `env = "` + godebug + `"; return env, true`},

	// Sampling allocations would use floats, and page in the tables for unwinding.
	{"runtime/mprof.go", "var MemProfileRate int = 512 * 1024", "var MemProfileRate int"},

	// It opens no cgroup files.
	{"runtime/cgroup_linux.go", "c, err := cgroup.OpenCPU(cgroupScratch[:])", "c, err := cgroup.CPU{}, error(cgroup.ErrNoCgroup)"},

	// The limit on open files is the program's.
	{"syscall/rlimit.go", "err == nil && lim.Max > 0 &&", "false && err == nil && lim.Max > 0 &&"},
}
