// Package dl calls a launcher's or a fabric's C library, which is opened at run time so that Dunlin loads without it.
package dl

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static int call(void *function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) {
    return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(a, b, c, d, e);
}
*/
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

// A Scope says who may see a library's symbols.
type Scope C.int

// The scopes.
const (
	Local  Scope = C.RTLD_LOCAL
	Global Scope = C.RTLD_GLOBAL
)

// A Function takes up to five integers or addresses, and returns an int.
type Function struct{ address unsafe.Pointer }

// Load opens a library for good, and fills in the functions by their names.
func Load(path string, scope Scope, functions map[string]*Function) error {
	runtime.LockOSThread() // dlerror is per thread
	defer runtime.UnlockOSThread()
	library := C.dlopen((*C.char)(String(path)), C.RTLD_LAZY|C.int(scope))
	if library == nil {
		return errors.New(C.GoString(C.dlerror()))
	}
	for name, function := range functions {
		if function.address = C.dlsym(library, (*C.char)(String(name))); function.address == nil {
			defer C.dlclose(library)
			return errors.New(path + " is not the right kind of library")
		}
	}
	return nil
}

// AwaitLoader returns once no other thread holds the dynamic loader's lock.
func AwaitLoader() { C.dlsym(nil, (*C.char)(String("dlsym"))) }

// Entry returns the function's address, for a caller that needs a wider result than Call's, or errno.
func (f Function) Entry() uintptr { return uintptr(f.address) }

// Call calls the function. Go memory whose address is converted in the argument list stays in place
// until it returns.
//
//go:uintptrescapes
func (f Function) Call(args ...uintptr) int {
	var a [5]C.uintptr_t
	for i, arg := range args {
		a[i] = C.uintptr_t(arg)
	}
	return int(C.call(f.address, a[0], a[1], a[2], a[3], a[4]))
}

// String returns s with a terminating zero, in Go memory.
func String(s string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(s + "\x00")) }

// Free releases memory that a library has allocated.
func Free(memory unsafe.Pointer) { C.free(memory) }
