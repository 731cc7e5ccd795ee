package local

import (
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/proc"
)

// These are upper bounds: mpiexec returns as soon as the last rank has ended.
const (
	// exitDelay follows a rank's exit, and lets ranks that fail for the same reason say so.
	exitDelay = 500 * time.Millisecond
	// abortDelay follows an abort, and lets ranks that wait inside MPI flush their output and exit.
	abortDelay = time.Second
	// KillDelay is the time from SIGTERM to SIGKILL after a failure.
	KillDelay = time.Second
)

type step int

const (
	notBegun    step = iota
	waiting          // ranks may end by themselves
	terminating      // they have been sent SIGTERM, or the signal that mpiexec got
	flushing         // all are killed, except any that is still flushing in MPI_Abort
	killed
)

// A shutdown is the ending of a job that has failed or been interrupted.
type shutdown struct {
	step     step
	deadline time.Time   // of this step
	signal   unix.Signal // the first that told mpiexec to stop, if any
}

// ShuttingDown reports whether the job has failed or been interrupted.
func (rs *Ranks) ShuttingDown() bool { return rs.shutdown.step != notBegun }

// Killed reports whether the shutdown has sent SIGKILL to every rank.
func (rs *Ranks) Killed() bool { return rs.shutdown.step == killed }

// ShutdownDeadline returns the time of the shutdown's next step, or zero.
func (rs *Ranks) ShutdownDeadline() time.Time { return rs.shutdown.deadline }

// BeginShutdown ends the job on every host.
func (rs *Ranks) BeginShutdown(delay time.Duration) {
	if !rs.ShuttingDown() {
		rs.Shutdown(delay)
		rs.owner.Notify(message.Shutdown{Delay: delay})
	}
}

// Shutdown ends this host's ranks, after giving them some time to end by themselves.
func (rs *Ranks) Shutdown(delay time.Duration) {
	if !rs.ShuttingDown() {
		rs.shutdown.step, rs.shutdown.deadline = waiting, rs.clock.Now().Add(delay)
		rs.output.GrowPipes()
		rs.owner.ShuttingDown()
	}
}

// Interrupt passes on a signal that ends the job, and starts the grace period.
func (rs *Ranks) Interrupt(sig unix.Signal) {
	s, now := &rs.shutdown, rs.clock.Now()
	rs.captureFailure()
	rs.owner.ShuttingDown()
	if s.signal = sig; s.step < terminating {
		s.step, s.deadline = terminating, now.Add(rs.job.Command.Grace)
		rs.terminate(sig)
	}
}

// EndGrace makes the shutdown's next step due.
func (rs *Ranks) EndGrace() {
	if !rs.Killed() {
		rs.shutdown.deadline = rs.clock.Now()
	}
}

// Signal passes on one that does not end the job.
func (rs *Ranks) Signal(sig unix.Signal) {
	for _, r := range rs.all {
		if proc.IsJobControl(sig) {
			r.signalAll(sig)
		} else {
			r.signalProgram(sig)
		}
	}
}

// advanceShutdown takes the next step if it is due, and returns the time of the one after.
func (rs *Ranks) advanceShutdown(now time.Time) time.Time {
	s := &rs.shutdown
	if s.step == notBegun || s.step == killed || now.Before(s.deadline) {
		return s.deadline
	}
	rs.captureFailure()
	active := rs.output.WasActive() // since the last step
	if s.step == waiting {
		rs.terminate(unix.SIGTERM)
		s.step, s.deadline = terminating, now.Add(KillDelay)
		return s.deadline
	}
	s.step, s.deadline = killed, time.Time{}
	mayBeFlushing := s.signal == 0 && active
	for _, r := range rs.all {
		if mayBeFlushing && r.aborting() {
			s.step, s.deadline = flushing, now.Add(KillDelay)
		} else {
			r.kill()
		}
	}
	return s.deadline
}

func (rs *Ranks) terminate(sig unix.Signal) {
	for _, r := range rs.all {
		if !r.aborting() {
			r.signalAll(sig)
			r.signalAll(unix.SIGCONT) // a stopped process handles nothing
		}
	}
}

// Finish reports any failure, releases the ranks, and delivers the rest of their output. Then the stage is message.Done.
func (rs *Ranks) Finish(cutShort bool) {
	rs.captureFailure()
	rs.reportFailure()
	ranks, postMortem := rs.all, rs.diagnosis.postMortem
	rs.Release(cutShort)
	go func() {
		rs.reportUnjoined(ranks)
		rs.sendPostMortem(postMortem)
		rs.output.Finish()
		rs.owner.Post(func() { rs.stage = message.Done })
	}()
}

// Release stops serving the ranks. It leaves their children alone, unless the job was cut short.
func (rs *Ranks) Release(cutShort bool) {
	if rs.released {
		return
	}
	rs.released = true
	if rs.server != nil {
		rs.server.Close()
	}
	for _, r := range rs.all {
		if cutShort {
			r.kill()
		}
		r.release()
	}
	if cutShort {
		proc.KillOrphans()
	}
	rs.binding.Release()
	rs.server, rs.all, rs.byPID = nil, nil, nil
}
