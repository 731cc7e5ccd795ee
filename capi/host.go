package main

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#cgo LDFLAGS: -Wl,--wrap=pthread_attr_init -Wl,--wrap=pthread_create
#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef int callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static int call_function(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g) {
    return ((callback *)function)(a, b, c, d, e, f, g);
}

int program_threads(void);

static void sleep_on(uintptr_t word, uintptr_t value, int64_t nanoseconds) {
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAIT, (uint32_t)value, &(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000});
    errno = saved_errno;
}

static uintptr_t address_of_sleep_on(void) { return (uintptr_t)sleep_on; }

static uintptr_t allocate(size_t size) {
    void *memory;
    return posix_memalign(&memory, 64, size) == 0 ? (uintptr_t)memory : 0;
}

extern char **environ;
static char *variable(int i) { return environ == NULL ? NULL : environ[i]; }

static void release(uintptr_t memory) { free((void *)memory); }
*/
import "C"

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unsafe"

	"dunlin/capi/frame"
	"dunlin/capi/resident"
	"dunlin/core/connect"
	"dunlin/core/diag"
	"dunlin/core/instance"
	"dunlin/fabric/sys/futex"
	"dunlin/fabric/sys/mem"
)

// host implements instance.Host for a real process.
type host struct{ link *frame.Link }

func invoke(function uintptr, args [7]uintptr) int32 {
	if result, isResident := resident.Invoke(function, &args); isResident {
		return result
	}
	word := func(i int) C.uintptr_t { return C.uintptr_t(args[i]) }
	return int32(C.call_function(C.uintptr_t(function), word(0), word(1), word(2), word(3), word(4), word(5), word(6)))
}

// Get reads C's environment, which follows the program's setenv calls. Go's is empty.
func (host) Get(name string) string {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(C.getenv(text))
}

func (host) Set(name, value string) {
	nameText, valueText := C.CString(name), C.CString(value)
	defer C.free(unsafe.Pointer(nameText))
	defer C.free(unsafe.Pointer(valueText))
	C.setenv(nameText, valueText, 1)
}

func (host) Unset(name string) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	C.unsetenv(text)
}

// Connect may go on beside the program once it has joined, and then must not race with its setenv calls.
func (h host) Connect(callbacks connect.Callbacks) (*connect.Connection, error) {
	env, joined := &frozenEnv{host: h}, callbacks.Joined
	callbacks.Joined = func(c *connect.Connection) {
		env.freeze()
		joined(c)
	}
	return connect.Open(env, callbacks)
}

type frozenEnv struct {
	host
	variables map[string]string // nil until freeze
}

func (e *frozenEnv) freeze() {
	e.variables = map[string]string{}
	for i := C.int(0); C.variable(i) != nil; i++ {
		name, value, _ := strings.Cut(C.GoString(C.variable(i)), "=")
		e.variables[name] = value
	}
}

func (e *frozenEnv) Get(name string) string {
	if e.variables == nil {
		return e.host.Get(name)
	}
	return e.variables[name]
}

func (h host) Started() { invoke(h.link.Started, [7]uintptr{}) }

func (h host) Finished() { invoke(h.link.Finished, [7]uintptr{}) }

func (h host) Reached(m instance.Milestone) {
	numbers := [...]uintptr{instance.Initialized: frame.Initialized, instance.Finalized: frame.Finalized, instance.Unused: frame.Idle}
	invoke(h.link.Reached, [7]uintptr{numbers[m]})
}

func (h host) OpensSessions() bool { return invoke(h.link.Sessions, [7]uintptr{}) != 0 }

func (h host) page() *diag.Page { return mem.At[diag.Page](h.link.Page) }

var sleepOn = uintptr(C.address_of_sleep_on())

// Sleep leaves Go, so that a signal handler may call MPI just as a callback may.
func (h host) Sleep(wakeup *futex.Event, ticket uint32, timeout time.Duration) {
	h.page().NoteTimes()
	invoke(sleepOn, [7]uintptr{mem.StaticAddr(wakeup), uintptr(ticket), uintptr(timeout)})
}

func (host) Threads() int { return int(C.program_threads()) }

func (host) Print(text string) { fmt.Fprintln(os.Stderr, text) }

func (h host) Flush() { invoke(h.link.Flush, [7]uintptr{}) }

// Exit skips the program's exit handlers, which may call MPI and wait for ranks that are gone.
func (host) Exit(status int) { C._exit(C.int(status)) }

func (host) Allocate(size int64) uintptr { return uintptr(C.allocate(C.size_t(size))) }

func (host) Release(address uintptr) { C.release(C.uintptr_t(address)) }
