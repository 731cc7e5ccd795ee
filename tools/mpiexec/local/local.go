// Package local runs the ranks of one host. It starts them (start.go), follows their PMI requests (pmi.go) and
// their exits (reap.go), remembers the first thing that goes wrong (failure.go), and ends the rest in steps
// (shutdown.go). Its methods are for the goroutine of the process's event loop.
package local

import (
	"slices"
	"time"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/clock"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/relay"
)

// An Owner is the process's event loop.
type Owner interface {
	// Post has the loop make a call. It is for other goroutines.
	Post(call func())
	// Notify sends an event towards the head.
	Notify(event any)
	// ShuttingDown reports that the job has failed or been interrupted.
	ShuttingDown()
}

// Ranks are those of one host. There may be none.
type Ranks struct {
	owner Owner
	clock *clock.Clock

	job     *message.Job
	host    message.Host
	isAgent bool // this process is not mpiexec itself

	all      []*rank
	byNumber map[int]*rank
	byPID    map[int]*rank // children and MPI processes that may yet be reaped
	binding  *bind.Plan

	server       *pmiserver.Server        // nil once it is closed
	worlds       int                      // the most times that any rank of the job has joined
	libraries    map[message.Library]bool // those reported, without their ranks
	spawns       pending[pmi.Outcome]
	names        pending[pmiserver.NameAnswer]
	processEnded chan struct{}

	output     *relay.Collector
	outputOpen bool
	input      relay.Feed

	stage             message.Stage
	started, released bool
	failure           *firstFailure
	shutdown          shutdown
	diagnosis         diagnosis
}

// New returns Ranks that have no job until Prepare.
func New(owner Owner, clock *clock.Clock) *Ranks {
	return &Ranks{
		owner: owner, clock: clock, byNumber: map[int]*rank{}, byPID: map[int]*rank{}, binding: &bind.Plan{},
		libraries: map[message.Library]bool{}, processEnded: make(chan struct{}, 1),
	}
}

// Stage returns how far this host has got.
func (rs *Ranks) Stage() message.Stage { return rs.stage }

// Started reports whether Start has run.
func (rs *Ranks) Started() bool { return rs.started }

// Released reports whether Release has run, after which only output is left to deliver.
func (rs *Ranks) Released() bool { return rs.released }

// CheckDeadlines does what is due, and returns the time of the next deadline, or zero.
func (rs *Ranks) CheckDeadlines(now time.Time) time.Time {
	next := clock.Earliest(rs.checkMissingInit(now), rs.advanceShutdown(now))
	rs.samplePages(time.Now())
	return next
}

// CheckIdle moves on to message.Idle once the ranks and their output have ended. It returns when to check again, or zero.
func (rs *Ranks) CheckIdle(now time.Time) (next time.Time) {
	if rs.stage != message.Ready || !rs.started && !rs.ShuttingDown() || slices.ContainsFunc(rs.all, func(r *rank) bool { return !r.ended() }) {
		return next
	}
	if end := rs.lastEnd().Add(lingerDelay); rs.outputOpen && now.Before(end) && !rs.Killed() {
		return end
	}
	rs.stage = message.Idle
	return next
}

func (rs *Ranks) lastEnd() (last time.Time) {
	for _, r := range rs.all {
		if r.child.reaped.After(last) {
			last = r.child.reaped
		}
	}
	return last
}

// notifyLater is Notify for other goroutines.
func (rs *Ranks) notifyLater(event any) { rs.owner.Post(func() { rs.owner.Notify(event) }) }
