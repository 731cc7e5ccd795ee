package bind

import (
	"golang.org/x/sys/unix"

	"dunlin/capi/frame"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

var errNotOffered = errs.New(std.ERR_UNSUPPORTED_OPERATION, "Dunlin does not offer this extension of another MPI's")

// extension describes a vendor's function that Dunlin does not offer.
func extension(f *frame.Call) *function {
	return &function{
		name: unix.BytePtrToString(mem.At[byte](uintptr(f.Args[0]))), options: options{anytime: true, query: true},
		params: []param{{name: "name"}, {"comm", traits{set: setComm, check: isObject}}},
	}
}
