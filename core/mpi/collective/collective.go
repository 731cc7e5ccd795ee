// Package collective has the collective calls. Each checks its arguments, has core/coll write a schedule,
// and returns a request that runs it. A repeated call finds its plan in the cache instead.
package collective

import (
	"dunlin/core/args"
	_ "dunlin/core/comm" // so that its methods are inlined here
	"dunlin/core/datatype"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/request"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	args     *args.Checker
	lenience *lenience.Policy
	requests *request.Pool

	plans planCache
	// Space for one call's arrays, valid until the lock is released.
	sends, recvs []datatype.Buffer
	counts       []int64
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, checker *args.Checker, policy *lenience.Policy, requests *request.Pool) Part {
	return Part{inst: inst, objects: objects, args: checker, lenience: policy, requests: requests}
}
