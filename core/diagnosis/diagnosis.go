// Package diagnosis joins the checks, the deadlock detector, the profiler and DUNLIN_DEBUG to a rank.
// They know contexts and peers; this package names the program's objects for them, and acts on what they find.
package diagnosis

import (
	"time"

	"dunlin/core/failure"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/profile"
	"dunlin/core/request"
	"dunlin/fabric/sys/settings"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	requests *request.Pool
	failure  *failure.Part

	// Profiler may be nil.
	Profiler Profiler
	// DeadlockPace is the unit of the deadlock detector's delays. Tests shorten it.
	DeadlockPace time.Duration

	profile    *profile.Recorder // nil unless mpiexec has asked for one
	debugLevel int64
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, requests *request.Pool, ending *failure.Part) Part {
	return Part{inst: inst, objects: objects, requests: requests, failure: ending, DeadlockPace: deadlockPace}
}

// ReadSettings comes before the rest.
func (p *Part) ReadSettings() (err error) {
	p.debugLevel, err = settings.DebugLevel(p.inst.Host.Get)
	return err
}

// Start comes between making the engine and the first communicator.
func (p *Part) Start() {
	p.startChecks()
	p.startProfile()
}

// Finish comes before the fabrics close.
func (p *Part) Finish() {
	p.debugTraffic()
	p.publishProfile(profile.Finalized)
}

// Aborting comes before the job is aborted.
func (p *Part) Aborting() { p.publishProfile(profile.Aborting) }

// Forked keeps a child from publishing its parent's profile.
func (p *Part) Forked() { p.profile = nil }
