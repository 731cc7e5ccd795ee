// Package bind turns a front end's call into a call of the core, and back. It translates between
// the program's ABI and language and the core's one numbering.
//
// calls_gen.go has a function for each MPI call. It reads and checks the common kinds of argument in line, with
// the help of direct.go. Other kinds have in and out methods, which take a parameter's index and look it up in the
// function's description. So does everything that follows an error.
package bind

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/capi/frame"
	"dunlin/core"
	"dunlin/core/request"
	"dunlin/fabric/sys/mem"
)

// An Invoker calls a C function with up to seven integer arguments.
type Invoker func(function uintptr, args [7]uintptr) int32

// A Binding serves one front end.
type Binding struct {
	process *core.Process
	direct  []runner // the functions that Run may call with no preparation
	forking
	dialects    [frame.Bindings]*dialect
	status      statusLayout
	ranks, tags negatives
	immediates

	link      *frame.Link
	abi       *abi
	callbacks callbacks
	invoke    Invoker
	chooser   request.Chooser // under the process's lock
}

// New returns the binding for a front end.
func New(link *frame.Link, process *core.Process, invoke Invoker) *Binding {
	name, objects := unix.BytePtrToString(mem.At[byte](link.ABI)), mem.Slice[frame.Object](link.Objects, int(link.ObjectCount))
	i := slices.IndexFunc(abis, func(a *abi) bool { return a.name == name })
	if i < 0 {
		process.Die(fmt.Sprintf("libdunlin.so does not know the %s ABI: it is from another release than the MPI library that loaded it", name))
	}
	a := abis[i]
	process.ABI = name
	a.numberHandles(process)
	b := &Binding{process: process, link: link, abi: a, invoke: invoke, status: a.status}
	if link.Wide == 0 {
		b.direct = runners[:]
	}
	b.fill(a, objects)
	var addresses *immediates
	if len(objects) > 0 {
		addresses = &b.immediates
	}
	inC, inFortran := a.dialect(true, addresses), a.dialect(false, nil)
	b.dialects = [...]*dialect{frame.C: inC, frame.LargeC: inC, frame.Fortran: inFortran, frame.LargeFortran: inFortran}
	b.ranks, b.tags = inC.negatives(setRank), inC.negatives(setTag)
	return b
}
