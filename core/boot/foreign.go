package boot

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

// The waits after an abort.
const (
	flushTime   = time.Second     // for ranks in MPI to hear of it and write out their output
	meetingTime = 6 * time.Second // for all ranks to gather before they exit
	killTime    = 2 * time.Second // for the launcher to act
)

// pause sleeps, and leaves out the time for which the job is suspended.
func pause(length time.Duration) { <-limit.NewTimer(length).C }

// A foreign is a Job under another launcher than Dunlin's. Those kill every rank as soon as they
// hear of an abort, so they hear of it last, once the ranks have written out their output.
type foreign struct {
	member
	watch    Watch
	lifeline *lifeline              // may be nil
	alarm    *alarm                 // nil unless the launcher would lose the status
	reason   atomic.Pointer[string] // set if this rank aborted
	leaving  sync.Once
	hasSaid  atomic.Bool // that it is waiting
}

// JoinForeign makes a Job of a session with another launcher than Dunlin's. It is collective.
func JoinForeign(session Session, facts Facts, watch Watch) (Job, error) {
	job := &foreign{member: member{session: session, facts: facts}, watch: watch}
	if err := job.offerLifeline(); err != nil {
		return nil, err
	}
	var err error
	if job.layout, err = parseLayout(facts.Mapping, facts.Size); err != nil {
		job.layout = nil // it tells Barrier that the survey is on
		job.layout, err = surveyLayout(job)
	}
	if err != nil {
		return nil, err
	}
	return job, nil
}

// JoinSlurmStep is Adopt for Slurm's PMI-1 interfaces, whose abort srun reports as a death by signal.
// For the status to arrive, every rank must exit with it, even one that is computing.
func JoinSlurmStep(session Session, facts Facts, watch Watch, env Env) (Job, error) {
	job := &foreign{member: member{session: session, facts: facts}, watch: watch}
	job.alarm = &alarm{job: job}
	err := job.alarm.set(env.Get("SLURM_LAUNCH_NODE_IPADDR"), func(status int) {
		pause(2 * flushTime) // a rank that is in MPI leaves by itself
		job.Leave(status, true)
		unix.Exit(status)
	})
	if err = errors.Join(err, job.offerLifeline()); err == nil {
		// Slurm's mapping is wrong for --distribution=arbitrary.
		job.layout, err = surveyLayout(job)
	}
	if err != nil {
		return nil, err
	}
	return job, nil
}

func (f *foreign) Launched() bool { return false }

func (f *foreign) Abort(_ int, reason string) { f.reason.Store(&reason) }

func (f *foreign) Leave(status int, told bool) {
	f.lifeline.release()
	f.leaving.Do(func() {
		switch {
		case told && f.alarm != nil:
			if f.meet(status) {
				return // they all exit with the status
			}
		case told:
			// Not a meeting: Open MPI 4's mpirun can hang if ranks die in a barrier.
			pause(flushTime)
		}
		if reason := f.reason.Load(); reason != nil {
			f.member.Abort(status, *reason)
		}
		// An exit that the launcher sees before the abort would be reported in its place.
		pause(killTime)
	})
}

// meet reports whether every rank comes to Leave in time.
func (f *foreign) meet(status int) bool {
	met := make(chan bool, 1)
	go func() {
		f.alarm.spread(status)
		met <- f.member.Barrier() == nil
	}()
	patience := limit.NewTimer(meetingTime)
	defer patience.Stop()
	select {
	case ok := <-met:
		return ok
	case <-patience.C:
		return false
	}
}

func (f *foreign) Finalize() error {
	f.lifeline.release()
	if f.alarm != nil {
		f.alarm.stop()
	}
	return f.member.Finalize()
}
