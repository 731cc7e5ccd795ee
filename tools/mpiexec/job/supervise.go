package job

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/proc"
)

// lingerDelay is how long mpiexec waits for output that a rank's children hold open. It is also the time
// that a program has to join after a wrapper, such as setsid(1), put it in the background and left.
const lingerDelay = time.Second

// supervise returns when every rank is over.
func (j *job) supervise() {
	outputDone := j.output.Done()
	timer := time.NewTimer(0)
	for {
		select {
		case <-j.server.Ready():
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
		case <-outputDone:
			outputDone = nil
		case <-timer.C:
		}

		now := time.Now()
		next := earliest(j.checkStranded(now), j.advanceShutdown(now))
		if !slices.ContainsFunc(j.ranks, func(r *rank) bool { return !r.over() }) {
			end := j.lastEnd().Add(lingerDelay)
			if outputDone == nil || !now.Before(end) || j.shutdown.step == killed {
				return
			}
			next = earliest(next, end)
		}
		if !next.IsZero() {
			timer.Reset(next.Sub(now))
		}
	}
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
	p.ended, p.status = time.Now(), change.Status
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
	joins := 0
	for _, r := range j.ranks {
		if r.present() && !r.member.finalized {
			joins = max(joins, r.joins)
		}
	}
	for _, r := range j.ranks {
		if r.joins >= joins || r.started.running() || j.shutdown.step != notBegun {
			continue
		}
		if limit := r.started.ended.Add(lingerDelay); now.Before(limit) {
			next = earliest(next, limit)
			continue
		}
		j.record(&failure{rank: r, outcome: &outcome{1, "exited without calling MPI_Init, where other ranks wait for it"}})
		j.beginShutdown(0)
	}
	return next
}
