package psm2

/*
#include <stdint.h>
#include <stdlib.h>

extern char **environ;

// The program has these if it is built with LeakSanitizer.
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
void __lsan_ignore_object(const void *) __attribute__((weak));

static void ignore_leaks(int begin) {
    if (__lsan_disable != NULL)
        (begin ? __lsan_disable : __lsan_enable)();
}

static void ignore_leak(uintptr_t block) {
    if (__lsan_ignore_object != NULL)
        __lsan_ignore_object((void *)block);
}
*/
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/dl"
)

// This file keeps the library from showing in the program, which runs during its start if it uses MPI sessions.

func isSet(variable string) bool { return C.getenv((*C.char)(dl.String(variable))) != nil }

// ignoreLeaks covers this thread's. Neither the library nor addSettings can free all that it allocates.
func ignoreLeaks() (end func()) {
	C.ignore_leaks(1)
	return func() { C.ignore_leaks(0) }
}

// ignoreLeak covers an address, which any thread may have allocated. The library loses it if that peer is the later to disconnect.
func (a address) ignoreLeak() { C.ignore_leak(C.uintptr_t(a)) }

// addedEnvironment shows valgrind that the table and its entries are not lost.
var addedEnvironment struct {
	table   **C.char
	entries []*C.char
}

// addSettings adds those that the environment lacks, which is the only way to give them to the library.
// It makes a new table, because setenv would free the one that another thread's getenv is reading.
func addSettings(settings map[string]string) (takeBack func()) {
	var table []*C.char
	for entry := C.environ; entry != nil && *entry != nil; entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry))) {
		table = append(table, *entry)
	}
	var variables []string
	for variable, value := range settings {
		if !isSet(variable) {
			table, variables = append(table, C.CString(variable+"="+value)), append(variables, variable)
		}
	}
	table = append(table, nil)
	C.environ = (**C.char)(C.CBytes(unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), len(table)*int(unsafe.Sizeof(table[0])))))
	addedEnvironment.table, addedEnvironment.entries = C.environ, table
	return func() {
		for _, variable := range variables {
			C.unsetenv((*C.char)(dl.String(variable)))
		}
	}
}

// keepActions returns a function that puts the signals' present actions back. Under HFI_BACKTRACE, loading the
// library installs handlers that have no stack of their own, call exit, and hide the signal from the launcher.
func keepActions(signals ...unix.Signal) (restore func()) {
	type action [4]uint64 // the kernel's struct sigaction
	const maskSize = 8
	swap := func(signal unix.Signal, next, previous *action) {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), maskSize, 0, 0)
	}
	actions := make([]action, len(signals))
	for i, signal := range signals {
		swap(signal, nil, &actions[i])
	}
	return func() {
		for i, signal := range signals {
			swap(signal, &actions[i], nil)
		}
	}
}
