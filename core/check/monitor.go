// Package check finds mistakes in how a program uses MPI: collectives that do not match, and on
// request wrong types, misused buffers and what is left over at the end. docs/checking.md has the rules.
//
// Nothing is sent for its sake while all is well. Messages carry a call signature (wire.Signature), which the
// receiver compares with its own.
package check

import (
	"fmt"
	"math/bits"
	"strings"
	"time"

	"dunlin/core/errs"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// Config is what a Monitor needs from its process.
type Config struct {
	Self     fabric.Peer
	Thorough bool // DUNLIN_CHECK
	Tolerant bool // DUNLIN_TOLERATE
	// Comm names a context's communicator, and reports whether its errors end the job.
	Comm func(context uint32) (label string, fatal bool)
	// Stagger is how much longer a rank waits with its report for each bit of its number.
	Stagger time.Duration
	// Die ends the job.
	Die func(message string)
}

// A Monitor checks one process. Its methods need the engine's lock.
type Monitor struct {
	Config
	engine *p2p.Engine
	sites
	unconfirmed int // peers that AwaitDelivery waits for

	finalBarrier *finalBarrier        // set while no collective call can follow
	suspected    map[callKey]*problem // to report if they are confirmed: see outOfStep
	countsDiffer bool                 // see PassesOver
	warnings     map[warningKey]*warning
	buffersInUse

	failure   *problem // that is about to end the job
	reporting bool

	callWarnings uint64 // see CallWarnings
	history      history
}

// New returns a monitor, which observes the engine's traffic.
func New(engine *p2p.Engine, config Config) *Monitor {
	m := &Monitor{Config: config, engine: engine}
	m.history.calls = p2p.NearWrap
	o := &engine.Observer
	o.Unmatched, o.Dropped, o.Control[wire.TopicCheck], o.Owner = unmatched, m.dropped, m.onControl, m
	if m.Tolerant {
		o.MatchTag = matchByKind
	}
	return m
}

// A party is one process's side of a problem.
type party struct {
	process fabric.Peer
	site    uint16 // as that process numbers them
	name    string // of the call, if the site does not tell
	details string // its arguments
	lead    string // words before the call
	instead string // the whole text, for a side that has no call to show
}

// A problem is a mistake that has been found.
type problem struct {
	class   int
	rule    string // that was broken, without any numbers, so that repeats can be told
	context uint32 // of the communicator, or 0
	parties []party

	indirect bool // it follows from a mistake that another rank may be able to show
	general  bool // as a warning it is given once, wherever and however often it is seen
}

// TolerateHint ends every report.
const TolerateHint = "DUNLIN_TOLERATE=1 makes this a warning"

const otherCall = "mismatched collectives%s: the calls differ"

// text lays a problem out. It waits for other processes to describe their sites until the deadline.
func (m *Monitor) text(p *problem, label string, deadline *limit.Limit) (headline string, lines []string) {
	var names []string
	for _, side := range p.parties {
		name, place := m.describe(side.process, side.site, deadline)
		if name == "" {
			name = side.name
		} else {
			names = append(names, name)
		}
		line := side.instead
		if line == "" {
			if line = side.lead + name; side.details != "" {
				line += "(" + side.details + ")"
			}
			if place != "" {
				line += " at " + place
			}
		}
		lines = append(lines, fmt.Sprintf("  rank %d: %s", side.process, line))
	}
	if label != "" {
		label = " on " + label
	}
	rule := p.rule
	if rule == internalSizes && len(names) == 2 && names[0] != names[1] {
		rule = otherCall
	}
	return fmt.Sprintf(rule, label), lines
}

// raise returns the error for a call that can go on, or sees to it that the job ends if that is what the error would do.
// Then the next EndIfFailed or progress does not return.
func (m *Monitor) raise(p *problem) error {
	label, fatal := m.Comm(p.context)
	if fatal || m.Tolerant {
		m.failJob(p)
		return nil
	}
	headline, lines := m.text(p, label, new(limit.Limit))
	return errs.New(p.class, "%s;%s; %s", headline, strings.ReplaceAll(strings.Join(lines, ";"), "  rank", " rank"), TolerateHint)
}

// failJob ends the job whatever the error handler, for a problem that no call could return from.
func (m *Monitor) failJob(p *problem) {
	if m.Tolerant {
		m.warn(p)
	} else if m.failure == nil {
		m.failure = p
		m.engine.BeginOperation() // so that the next call makes progress
		m.engine.Defer(m)
	}
}

// EndIfFailed ends the job if a problem calls for that. It must not be called in the middle of a poll.
func (m *Monitor) EndIfFailed() {
	if m.failure != nil {
		m.Run()
	}
}

// answerTimeout is for a rank that may be computing, or reading a large program's debug information.
const answerTimeout = 2 * time.Second

// Run reports the failure, as a p2p.Task.
func (m *Monitor) Run() {
	if m.reporting {
		return
	}
	m.reporting = true
	// Many ranks may see one mistake. The lowest reports first, and its abort ends the others before they do.
	delays := bits.Len(uint(m.Self))
	if m.failure.indirect {
		delays += 20
	}
	m.poll(new(limit.New(time.Duration(delays)*m.Stagger)), func() bool { return false })
	label, _ := m.Comm(m.failure.context)
	headline, lines := m.text(m.failure, label, new(limit.New(answerTimeout)))
	m.Die(fmt.Sprintf("%s (%s)\n%s", headline, std.ErrorName(m.failure.class), strings.Join(lines, "\n")))
}

// poll is not the engine's Wait, which would take the delay for a sign of deadlock.
func (m *Monitor) poll(deadline *limit.Limit, done func() bool) {
	for !done() && !deadline.Expired() {
		if !m.engine.Progress() {
			m.engine.Flush(false)
			time.Sleep(time.Millisecond)
		}
	}
}
