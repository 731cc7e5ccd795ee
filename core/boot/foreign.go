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
	flushTime  = time.Second     // for ranks in MPI to hear of it and write out their output
	gatherTime = 6 * time.Second // for all ranks to gather before they exit
	killTime   = 2 * time.Second // for the launcher to act
)

// pause sleeps, and leaves out the time for which the job is suspended.
func pause(length time.Duration) { <-limit.NewTimer(length).C }

// A foreignJob is a Job under another launcher than Dunlin's. Those kill every rank as soon as they
// hear of an abort, so they hear of it last, once the ranks have written out their output.
type foreignJob struct {
	launchedJob
	watch   Watch
	monitor *peerMonitor           // may be nil
	aborts  *abortListener         // nil unless the launcher would lose the status
	reason  atomic.Pointer[string] // set if this rank aborted
	leaving sync.Once
	warned  atomic.Bool // of a long wait
}

// JoinForeign makes a Job of a session with another launcher than Dunlin's. It is collective.
func JoinForeign(session Session, facts Facts, watch Watch) (Job, error) {
	job := &foreignJob{launchedJob: launchedJob{session: session, facts: facts}, watch: watch}
	if err := job.listenForMonitor(); err != nil {
		return nil, err
	}
	var err error
	if job.layout, err = parseLayout(facts.Mapping, facts.Size); err != nil {
		job.layout = nil // it tells Barrier that gatherLayout is running
		job.layout, err = gatherLayout(job)
	}
	if err != nil {
		return nil, err
	}
	return job, nil
}

// JoinSlurmStep is JoinForeign for Slurm's PMI-1 interfaces, whose abort srun reports as a death by signal.
// For the status to arrive, every rank must exit with it, even one that is computing.
func JoinSlurmStep(session Session, facts Facts, watch Watch, env Env) (Job, error) {
	job := &foreignJob{launchedJob: launchedJob{session: session, facts: facts}, watch: watch}
	job.aborts = &abortListener{job: job}
	err := job.aborts.listen(env.Get("SLURM_LAUNCH_NODE_IPADDR"), func(status int) {
		pause(2 * flushTime) // a rank that is in MPI leaves by itself
		job.Leave(status, true)
		unix.Exit(status)
	})
	if err = errors.Join(err, job.listenForMonitor()); err == nil {
		// Slurm's mapping is wrong for --distribution=arbitrary.
		job.layout, err = gatherLayout(job)
	}
	if err != nil {
		return nil, err
	}
	return job, nil
}

func (f *foreignJob) Launched() bool { return false }

func (f *foreignJob) Abort(_ int, reason string) { f.reason.Store(&reason) }

func (f *foreignJob) Leave(status int, told bool) {
	f.monitor.release()
	f.leaving.Do(func() {
		switch {
		case told && f.aborts != nil:
			if f.exitTogether(status) {
				return // they all exit with the status
			}
		case told:
			// Not exitTogether: Open MPI 4's mpirun can hang if ranks die in a barrier.
			pause(flushTime)
		}
		if reason := f.reason.Load(); reason != nil {
			f.launchedJob.Abort(status, *reason)
		}
		// An exit that the launcher sees before the abort would be reported in its place.
		pause(killTime)
	})
}

// exitTogether tells the other ranks of the abort, and reports whether they all come to Leave in time.
func (f *foreignJob) exitTogether(status int) bool {
	gathered := make(chan bool, 1)
	go func() {
		f.aborts.forward(status)
		gathered <- f.launchedJob.Barrier() == nil
	}()
	timeout := limit.NewTimer(gatherTime)
	defer timeout.Stop()
	select {
	case ok := <-gathered:
		return ok
	case <-timeout.C:
		return false
	}
}

func (f *foreignJob) Finalize() error {
	f.monitor.release()
	if f.aborts != nil {
		f.aborts.stop()
	}
	return f.launchedJob.Finalize()
}
