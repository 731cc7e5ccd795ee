// Capi is libdunlin.so, the core as a C library. A front end loads it on first need and enters it
// through the exports here. It must be built with the runtime overlay: see the Makefile.
package main

import "C"

import (
	"runtime"
	"sync"

	"dunlin/capi/bind"
	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/mem"
)

var binding *bind.Binding

// DunlinAttach connects the core to the front end's frame.Link.
//
//export DunlinAttach
func DunlinAttach(link uintptr) {
	h := host{mem.At[frame.Link](link)}
	process := core.New(h)
	process.Page = h.page()
	binding = bind.New(h.link, process, invoke)
	process.Profiler = binding
	binding.Describe(process.Page)
}

// DunlinCall runs the frame.Call at the address. Front ends reach it through crossing.c.
//
//export DunlinCall
func DunlinCall(call uintptr) {
	c := callers.Get().(*bind.Caller)
	defer contain(c)
	c.Run(mem.At[frame.Call](call))
	callers.Put(c)
}

var callers = sync.Pool{New: func() any { return binding.NewCaller() }}

func contain(c *bind.Caller) {
	if cause := recover(); cause != nil {
		c.Contain(cause)
	}
}

// DunlinInterruption runs a signal handler's call, while the thread that it interrupted is inside MPI.
//
//export DunlinInterruption
func DunlinInterruption(call uintptr) { binding.NewCaller().Interruption(mem.At[frame.Call](call)) }

var sizing sync.Mutex

// DunlinThreads says how many of the program's threads can be in the core at once. Each needs a
// processor of the runtime's, or it would wait for another that is spinning.
//
//export DunlinThreads
func DunlinThreads(threads uintptr) {
	sizing.Lock()
	defer sizing.Unlock()
	// Keep room for the collector and for the next thread to make this call.
	if wanted := int(threads) + 2; wanted > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(2 * wanted)
	}
}

func main() {}
