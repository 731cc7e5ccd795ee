// Package onesided has the calls on windows. core/rma does their work.
package onesided

import (
	"dunlin/core/args"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/rma"
	"dunlin/fabric/sys/freelist"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	args     *args.Checker
	lenience *lenience.Policy
	requests *request.Pool

	shared       rma.Process // by all windows
	freeRequests freelist.List[accessRequest]
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, checker *args.Checker, policy *lenience.Policy, requests *request.Pool) Part {
	return Part{inst: inst, objects: objects, args: checker, lenience: policy, requests: requests}
}

// AllowThreads is called when the thread level becomes MPI_THREAD_MULTIPLE.
func (p *Part) AllowThreads() { p.shared.Threads = true }
