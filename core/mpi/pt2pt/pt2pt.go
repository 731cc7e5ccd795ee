// Package pt2pt has the point-to-point calls: sends, receives, probes, buffered and partitioned transfers.
//
// immediate.go has the calls that need no request, and general.go the way that any of them can go.
package pt2pt

import (
	"dunlin/core/args"
	"dunlin/core/bsend"
	_ "dunlin/core/comm" // so that its methods are inlined here
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/fabric/sys/freelist"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	args     *args.Checker
	lenience *lenience.Policy
	requests *request.Pool

	attached      *bsend.Buffer // the process's own, or nil
	freeSends     freelist.List[send]
	freeReceives  freelist.List[receive]
	freeExchanges freelist.List[exchange]
	freeBuffered  freelist.List[bufferedSend]
	freeCopies    freelist.List[bufferedCopy]
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, checker *args.Checker, policy *lenience.Policy, requests *request.Pool) Part {
	return Part{inst: inst, objects: objects, args: checker, lenience: policy, requests: requests}
}
