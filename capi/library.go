package main

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

static const char *file_of(uintptr_t code) {
    Dl_info found;
    return dladdr((void *)code, &found) != 0 ? found.dli_fname : "unknown";
}
*/
import "C"

import "dunlin/fabric/sys/mem"

func (h host) Library() string {
	return C.GoString(C.file_of(C.uintptr_t(h.link.Started))) + " (" + C.GoString(mem.At[C.char](h.link.ABI)) + " ABI)"
}
