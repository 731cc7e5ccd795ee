package job

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/proc"
)

// lingerDelay is how long mpiexec waits for output that a rank's children hold open. It is also the time
// that a program has to join after a wrapper, such as setsid(1), put it in the background and left.
const lingerDelay = time.Second

// supervise returns the exit status.
func (j *job) supervise() int {
	timer := time.NewTimer(0)
	for j.exit == nil {
		var requests <-chan struct{}
		if j.server != nil {
			requests = j.server.Ready()
		}
		select {
		case <-requests:
			j.serve()
		case <-j.signals.children:
			j.reap()
		case <-j.memberEnded:
			j.serve()
			for _, r := range j.ranks {
				j.checkMember(r)
			}
		case sig := <-j.signals.received:
			j.onSignal(sig.(unix.Signal))
		case call := <-j.calls:
			call()
		case <-timer.C:
		}
		for again := j.exit == nil; again; again = j.reportStage() {
			now := j.clock.now()
			if next := j.checkDeadlines(now); !next.IsZero() {
				timer.Reset(min(next.Sub(now), limit.Step))
			} else if len(j.ranks) > 0 {
				timer.Reset(time.Until(j.diagnosis.nextSample))
			}
		}
	}
	return *j.exit
}

// checkDeadlines does what is due, and returns the time of the next.
func (j *job) checkDeadlines(now time.Time) (next time.Time) {
	next = earliest(j.checkStranded(now), j.advanceShutdown(now))
	next = earliest(next, j.callRoll(now))
	j.samplePages(time.Now())
	if j.head != nil {
		next = earliest(next, j.head.checkDeadlines(now))
		next = earliest(next, j.shutdown.deadline)
	}
	return earliest(next, j.checkIdle(now))
}

func (j *job) checkIdle(now time.Time) (next time.Time) {
	if j.stage != ready || !j.started && j.shutdown.step == notBegun || slices.ContainsFunc(j.ranks, func(r *rank) bool { return !r.over() }) {
		return next
	}
	if end := j.lastEnd().Add(lingerDelay); j.outputOpen && now.Before(end) && j.shutdown.step != killed {
		return end
	}
	j.stage = idle
	return next
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (j *job) lastEnd() (last time.Time) {
	for _, r := range j.ranks {
		if r.started.ended.After(last) {
			last = r.started.ended
		}
	}
	return last
}

func (j *job) serve() {
	if j.server == nil {
		return
	}
	if err := j.server.Serve(); err != nil {
		j.abandon(err)
	}
}

func (j *job) reap() {
	changes := proc.Reap()
	// Whatever those processes said, they said before they ended.
	j.serve()
	for _, change := range changes {
		r := j.byPID[change.PID]
		switch {
		case r == nil:
		case change.Status.Stopped():
			j.onStop(r, change.Status.StopSignal())
		default:
			delete(j.byPID, change.PID)
			j.onEnd(r, change)
		}
	}
}

// onStop ends a job that would otherwise hang without a word.
func (j *job) onStop(r *rank, sig unix.Signal) {
	if sig == unix.SIGTTIN || sig == unix.SIGTTOU {
		text := "was stopped by " + unix.SignalName(sig) + ": a rank cannot use /dev/tty, only stdin and stdout"
		j.record(&failure{rank: r, outcome: &outcome{signalStatus(sig), text}})
		j.beginShutdown(0)
	}
}

func (j *job) onEnd(r *rank, change proc.Change) {
	p, m := &r.started, r.member
	if m != nil && m.pid == change.PID {
		p = m.process
		j.Left(r.number)
	}
	if p.pid != change.PID {
		return // an earlier member
	}
	p.ended, p.status = j.clock.now(), change.Status
	if p.status == 0 {
		return
	}
	j.record(&failure{rank: r, member: m})
	// No rank depends on one that has finalized, and the others may still be writing their results.
	if m == nil || !m.finalized {
		j.beginShutdown(settleDelay)
	}
}

// checkStranded fails the job if some ranks wait in MPI_Init for one that has gone for good.
// It returns when to check again.
func (j *job) checkStranded(now time.Time) (next time.Time) {
	for _, r := range j.ranks {
		if r.joins >= j.joins || r.started.running() || j.shutdown.step != notBegun {
			continue
		}
		if end := r.started.ended.Add(lingerDelay); now.Before(end) {
			next = earliest(next, end)
			continue
		}
		j.record(&failure{rank: r, outcome: &outcome{1, "exited without calling MPI_Init, where other ranks wait for it"}})
		j.beginShutdown(0)
	}
	return next
}
