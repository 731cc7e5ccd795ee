// Package failure ends a job, and says why. Every way to that leads through Part.EndJob or
// Part.FollowAbort, on any thread and with or without the lock.
package failure

import (
	"errors"
	"fmt"
	"sync"

	"dunlin/core/diag"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/fabric"
)

// A Part is one rank's share of this package.
type Part struct {
	inst    *instance.Instance
	objects *object.Tables
	// BeforeExit runs once the program's output has been flushed.
	BeforeExit func()

	overlapReport *sync.Once
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables) Part {
	return Part{inst: inst, objects: objects, BeforeExit: func() {}, overlapReport: new(sync.Once)}
}

// Lost ends the job for a peer that the engine cannot connect to, or cannot understand.
func (p *Part) Lost(peer fabric.Peer, cause error) {
	p.Fail(fmt.Errorf("cannot talk to %s: %w", p.inst.NameOf(peer), cause))
}

// Fail ends the job for a fabric, once fabric/control has decided that it must. That a peer has gone is only an effect, which Dunlin's mpiexec reports
// if it knows of no cause.
func (p *Part) Fail(cause error) {
	if _, gone := errors.AsType[fabric.Gone](cause); gone {
		if p.inst.Page.End(diag.LostPeer, ""); p.inst.Connection.Job.Launched() {
			p.EndJob(1, "", "stopped: "+cause.Error())
			return
		}
	}
	p.Die(cause.Error())
}
