// Package profile is a rank's part in mpiexec --profile. The front end times calls into a Table
// (capi/front/profile.c), and the rank publishes Reports through its launcher.
package profile

import (
	"sync"
	"sync/atomic"
	"time"

	"dunlin/core/site"
	"dunlin/fabric/sys/mem"
)

// Variable is how mpiexec asks for a profile.
const Variable = "DUNLIN_PROFILING"

// The sizes of a Table.
const (
	Sites     = 1 << 13
	Functions = 1 << 10
)

// A Table is shared with C. Any thread may add to it, atomically.
type Table struct {
	Entries [Sites]Entry     // hashed by key
	Others  [Functions]Entry // by function, for the sites that have found no room
}

// An Entry sums up the calls of one function from one place.
type Entry struct {
	Key         uint64 // the return address times Functions, plus the function; 0 in an empty entry
	Calls       uint64
	Nanoseconds uint64
}

// A Tally counts the messages to one rank.
type Tally struct{ Messages, Bytes uint64 }

// A Recorder holds one rank's profile. Its methods may be called from any thread.
type Recorder struct {
	Table *Table
	Sent  []Tally // by rank

	name  func(function int) string
	put   func(key, value string) error
	start time.Time

	mu        sync.Mutex
	report    Report // with the calls that the table lacks
	describer site.Describer
	published int
	ended     bool
}

// Start begins a profile. name names a function, and put is boot.Job's.
func Start(rank, ranks int, host string, name func(int) string, put func(key, value string) error) *Recorder {
	r := &Recorder{
		Table: mem.Static[Table](), Sent: make([]Tally, ranks), name: name, put: put, start: time.Now(),
		report: Report{Rank: rank, Host: host},
	}
	r.publishAfter(time.Second)
	return r
}

// publishAfter leaves mpiexec a recent report, in case the rank is killed.
func (r *Recorder) publishAfter(delay time.Duration) {
	const longest = 30 * time.Second
	time.AfterFunc(delay, func() {
		if err := r.Publish(Running); err == nil {
			r.publishAfter(min(2*delay, longest))
		}
	})
}

// Add counts a call that will not have returned when the last report is made.
func (r *Recorder) Add(name string, caller uintptr, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Calls = append(r.report.Calls, Call{name, r.describer.Describe(site.OwnMap().Caller(caller)), 1, took})
}

// Publish sends mpiexec the profile so far. Any state but Running is the last.
func (r *Recorder) Publish(state State) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return nil
	}
	report, code := r.report, site.OwnMap()
	report.State, report.Elapsed, r.ended = state, time.Since(r.start), state != Running
	for _, entries := range [][]Entry{r.Table.Entries[:], r.Table.Others[:]} {
		for i := range entries {
			if calls := atomic.LoadUint64(&entries[i].Calls); calls > 0 {
				key, took := entries[i].Key, time.Duration(atomic.LoadUint64(&entries[i].Nanoseconds))
				place := r.describer.Describe(code.Caller(uintptr(key / Functions)))
				report.Calls = append(report.Calls, Call{r.name(int(key % Functions)), place, calls, took})
			}
		}
	}
	for to, sent := range r.Sent {
		if sent.Messages > 0 {
			report.Sent = append(report.Sent, Flow{to, sent})
		}
	}
	r.published++
	return report.publish(r.published%2, r.put)
}
