package main

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#cgo LDFLAGS: -Wl,--wrap=pthread_attr_init -Wl,--wrap=pthread_create
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

int call_program(uintptr_t function, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

int program_threads(void);

void sleep_on(uintptr_t word, uint32_t value, int64_t nanoseconds);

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
	"dunlin/core"
	"dunlin/core/diag"
	"dunlin/core/mem"
	"dunlin/fabric/futex"
)

// host implements core.Host for a real process.
type host struct{ link *frame.Link }

func invoke(function uintptr, args [7]uintptr) int32 {
	word := func(i int) C.uintptr_t { return C.uintptr_t(args[i]) }
	return int32(C.call_program(C.uintptr_t(function), word(0), word(1), word(2), word(3), word(4), word(5), word(6)))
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
func (h host) Connect(alarms core.Alarms) (*core.Connection, error) {
	env, joined := &frozenEnv{host: h}, alarms.Joined
	alarms.Joined = func(c *core.Connection) {
		env.freeze()
		joined(c)
	}
	return core.Connect(env, alarms)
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

func (h host) Reached(m core.Milestone) {
	numbers := [...]uintptr{core.Initialized: frame.Initialized, core.Finalized: frame.Finalized, core.Idle: frame.Idle}
	invoke(h.link.Reached, [7]uintptr{numbers[m]})
}

func (h host) OpensSessions() bool { return invoke(h.link.Sessions, [7]uintptr{}) != 0 }

func (h host) page() *diag.Page { return mem.At[diag.Page](h.link.Page) }

func (h host) Sleep(bell *futex.Bell, ticket uint32, timeout time.Duration) {
	h.page().Stamp()
	C.sleep_on(C.uintptr_t(mem.StaticAddr(bell)), C.uint32_t(ticket), C.int64_t(timeout))
}

func (host) Threads() int { return int(C.program_threads()) }

func (host) Print(text string) { fmt.Fprintln(os.Stderr, text) }

func (h host) Flush() { invoke(h.link.Flush, [7]uintptr{}) }

// Exit skips the program's exit handlers, which may call MPI and wait for ranks that are gone.
func (host) Exit(status int) { C._exit(C.int(status)) }

func (host) Allocate(size int64) uintptr { return uintptr(C.allocate(C.size_t(size))) }

func (host) Release(address uintptr) { C.release(C.uintptr_t(address)) }
