// Capi is libdunlin.so, the core as a C library. A front end loads it on first need, and enters it through
// residents. It must be built with the runtime overlay: see the Makefile.
package main

/*
#include <stdint.h>

void announce_core(uintptr_t core);
uintptr_t address_of_outlive_main(void), address_of_start_thread(void);
*/
import "C"

import (
	"unsafe"

	"dunlin/capi/bind"
	"dunlin/capi/frame"
	"dunlin/capi/resident"
	"dunlin/core"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/mem"
)

var (
	binding *bind.Binding
	callers []*bind.Caller // one for each resident
	offer   frame.Core
)

func init() {
	fpmode.Switch = resident.DefaultFloatingPoint
	offer = frame.Core{
		Entry: resident.Entry(), Run: funcValue((*bind.Caller).Run), Manage: funcValue(manage), First: resident.New(),
		OutliveMain: uintptr(C.address_of_outlive_main()), StartThread: uintptr(C.address_of_start_thread()),
	}
	C.announce_core(C.uintptr_t(mem.StaticAddr(&offer)))
}

// funcValue returns the word that stands for a function that is no closure.
func funcValue(f func(*bind.Caller, *frame.Call)) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// manage runs the front end's own requests. It holds a lock for those that make a resident.
func manage(c *bind.Caller, f *frame.Call) {
	switch f.Function {
	case frame.Attach:
		attach(mem.At[frame.Link](uintptr(f.Args[0])))
	case frame.Adopt:
		resident.KeepRoom(uintptr(f.Args[1]))
		replenish(f)
		if !binding.Stopped() {
			addProcessors()
		}
	case frame.Borrow:
		resident.HoldCollections(1) // one would wait for the call that was interrupted
		replenish(f)
	case frame.Interruption:
		c.Interruption(mem.At[frame.Call](uintptr(f.Args[0])))
		resident.HoldCollections(-1)
	case frame.ThreadEnd:
		noteThreadEnd()
	}
}

func attach(link *frame.Link) {
	resident.Connect(link.Leave, func(c unsafe.Pointer, cause any) {
		if c != nil {
			(*bind.Caller)(c).Contain(cause)
		}
	})
	resident.ProbeFence()
	h := host{link}
	process := core.New(h)
	process.Page = h.page()
	binding = bind.New(link, process, invoke)
	process.Diagnosis.Profiler = binding
	binding.Describe(process.Page)
	addCaller(offer.First)
}

func addCaller(r uintptr) {
	callers = append(callers, binding.NewCaller())
	resident.SetContext(r, unsafe.Pointer(callers[len(callers)-1]))
}

func replenish(f *frame.Call) {
	if f.Args[0] != 0 {
		r := resident.New()
		addCaller(r)
		f.Args[0] = int64(r)
	}
}

func main() {}
