// Package ibv calls libibverbs, which is opened at run time so that Dunlin loads without it.
// The library is safe for threads, but the types here that gather requests are not.
package ibv

/*
#include <errno.h>
#include <stdint.h>

typedef uintptr_t word;
typedef struct {
    word value;
    int error;
} result;

static result call(word function, word a, word b, word c, word d, word e) {
    errno = 0;
    word value = ((word (*)(word, word, word, word, word))function)(a, b, c, d, e);
    return (result){value, errno};
}

static int post(word function, word queue, word list) {
    word refused;
    return ((int (*)(word, word, word *))function)(queue, list, &refused);
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/dl"
	"dunlin/fabric/sys/mem"
)

const soname = "libibverbs.so.1"

// A function is one that the library exports.
type function struct {
	dl.Function
	name  string
	again error // EAGAIN is routine, so it makes no garbage
}

var required = map[string]*dl.Function{}

func declare(name string) *function {
	f := &function{name: "ibv_" + name, again: os.NewSyscallError("ibv_"+name, unix.EAGAIN)}
	required[f.name] = &f.Function
	return f
}

var (
	getDeviceList, freeDeviceList = declare("get_device_list"), declare("free_device_list")
	getDeviceName                 = declare("get_device_name")
	openDevice, closeDevice       = declare("open_device"), declare("close_device")
	queryDevice, queryPort        = declare("query_device"), declare("query_port")
	allocPD, deallocPD            = declare("alloc_pd"), declare("dealloc_pd")
	regMR, deregMR                = declare("reg_mr"), declare("dereg_mr")
	createChannel, destroyChannel = declare("create_comp_channel"), declare("destroy_comp_channel")
	createCQ, destroyCQ           = declare("create_cq"), declare("destroy_cq")
	getCQEvent, ackCQEvents       = declare("get_cq_event"), declare("ack_cq_events")
	createSRQ, destroySRQ         = declare("create_srq"), declare("destroy_srq")
	createQP, destroyQP           = declare("create_qp"), declare("destroy_qp")
	modifySRQ, modifyQP           = declare("modify_srq"), declare("modify_qp")
	createAH, destroyAH           = declare("create_ah"), declare("destroy_ah")
	getEvent, ackEvent            = declare("get_async_event"), declare("ack_async_event")
	statusText, eventText         = declare("wc_status_str"), declare("event_type_str")
	forkInit                      = declare("fork_init")
)

// A Fork says what fork does to registered memory.
type Fork int

// The kernel has copied pinned pages for the child since Linux 5.12. Before, the parent could lose them.
const (
	ForkCopies   Fork = iota
	ForkHides         // the child lacks those pages
	ForkCorrupts      // the parent's next store parts it from the page that the device has
)

var load = sync.OnceValues(func() (Fork, error) {
	if err := dl.Load(soname, dl.Local, required); err != nil {
		return 0, fmt.Errorf("%w: install rdma-core's libibverbs", err)
	}
	var forkStatus dl.Function // since rdma-core 35
	if dl.Load(soname, dl.Local, map[string]*dl.Function{"ibv_is_fork_initialized": &forkStatus}) == nil && forkStatus.Call() == forkUnneeded {
		return ForkCopies, nil
	}
	if forkInit.do() != nil { // the program has used the library already
		return ForkCorrupts, nil
	}
	return ForkHides, nil
})

func call(entry uintptr, args ...uintptr) (uintptr, unix.Errno) {
	var a [5]C.word
	for i, arg := range args {
		a[i] = C.word(arg)
	}
	r := C.call(C.word(entry), a[0], a[1], a[2], a[3], a[4])
	return uintptr(r.value), unix.Errno(r.error)
}

// make calls a function that returns a pointer, or nil and sets errno.
//
//go:uintptrescapes
func (f *function) make(args ...uintptr) (uintptr, error) { return f.makeStatic(args...) }

// makeStatic and doStatic are for arguments that are not on a stack. They make no garbage.
func (f *function) makeStatic(args ...uintptr) (uintptr, error) {
	for {
		if made, errno := call(f.Entry(), args...); made != 0 {
			return made, nil
		} else if errno != unix.EINTR {
			return 0, os.NewSyscallError(f.name, cmp.Or(errno, unix.EIO))
		}
	}
}

// do calls a function that returns 0, or an error's number, or -1 and sets errno.
//
//go:uintptrescapes
func (f *function) do(args ...uintptr) error { return f.doStatic(args...) }

func (f *function) doStatic(args ...uintptr) error {
	for {
		value, errno := call(f.Entry(), args...)
		if code := int32(value); code == 0 {
			return nil
		} else if code != -1 {
			errno = unix.Errno(max(code, -code))
		}
		if errno == unix.EAGAIN {
			return f.again
		} else if errno != unix.EINTR {
			return os.NewSyscallError(f.name, cmp.Or(errno, unix.EIO))
		}
	}
}

func (f *function) text(arg uintptr) string {
	text, _ := call(f.Entry(), arg)
	return unix.BytePtrToString(mem.At[byte](text))
}

func post(name string, entry, queue, list uintptr) error {
	if code := C.post(C.word(entry), C.word(queue), C.word(list)); code != 0 {
		return os.NewSyscallError(name, unix.Errno(max(code, -code)))
	}
	return nil
}

func (s Status) String() string    { return statusText.text(uintptr(s)) }
func (k EventKind) String() string { return eventText.text(uintptr(k)) }

// OutOfMemory reports whether an error is what the kernel gives for pinning memory past the limit.
func OutOfMemory(err error) bool { return errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EPERM) }
