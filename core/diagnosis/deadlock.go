package diagnosis

import (
	"fmt"
	"os"
	"strings"
	"time"

	"dunlin/core/deadlock"
	"dunlin/core/deadlock/watch"
	"dunlin/fabric/sys/settings"

	"golang.org/x/sys/unix"
)

// deadlockPace makes a report take just over 1 s as a rule, and 3 s at worst.
const deadlockPace = 300 * time.Millisecond

// A deadlockWatch is the process's side of the search for deadlock.
type deadlockWatch struct {
	*Part
	keepAlive bool

	lastLook time.Time
	lastUsed time.Duration // processor time
}

// WatchForDeadlock starts the detector, unless DUNLIN_DEADLOCK turns it off.
func (p *Part) WatchForDeadlock() error {
	if p.inst.Tolerant {
		p.inst.Engine.BufferAnySize()
	}
	w := &deadlockWatch{Part: p}
	switch strings.ToLower(settings.Deadlock.Read(p.inst.Host.Get)) {
	case "off":
		return nil
	case "keep":
		w.keepAlive = true
	case "", "end":
	default:
		return settings.Deadlock.Refuse(p.inst.Host.Get, "it must be end, keep or off")
	}
	watch.Start(p.inst.Engine, watch.Config{
		Rank: p.inst.Rank(), Size: int32(p.inst.Connection.Job.Size()), Pace: p.DeadlockPace,
		Label: p.labelOf, Stalled: p.inst.Checks.ReviewAll, Complete: w.complete, Found: w.found,
	})
	return nil
}

func (w *deadlockWatch) complete(s *deadlock.Statement, waiting int) bool {
	s.Finals, s.Final = w.inst.FinalBarriers()
	if w.inst.Threaded() && (!s.Final || w.inst.Users() > 1) && w.inst.Host.Threads() != waiting {
		if w.computing() {
			return false
		}
		s.Doubt = "has other threads, which may still call MPI"
	}
	if s.Doubt == "" && !s.Final && w.inst.PortOpen() {
		s.Doubt = "has a port open, through which another job may connect"
	}
	s.Host, _ = os.Hostname()
	s.PID = os.Getpid()
	for win := range w.objects.Wins.All {
		if locked := win.Locked(); len(locked) > 0 {
			s.Hints = append(s.Hints, fmt.Sprintf("has locked, or is locking, %v of window %s", deadlock.RanksOf(locked...), win.Label()))
			break
		}
	}
	return true
}

// computing reports whether the process has used more of a processor than waiting does, since it was last asked.
func (w *deadlockWatch) computing() bool {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // it cannot fail for this clock
	elapsed := max(time.Since(w.lastLook), deadlockPace)
	busy := time.Duration(used.Nano())-w.lastUsed > min(elapsed, time.Second)/25
	w.lastLook, w.lastUsed = time.Now(), time.Duration(used.Nano())
	return busy
}

func (w *deadlockWatch) found(f *deadlock.Finding) {
	w.sayWarnings() // they may be the cause
	report := "dunlin: " + f.Report(w.keepAlive && f.Certain)
	switch {
	case !f.Certain:
		w.inst.Host.Print(report)
	case w.keepAlive:
		w.inst.Host.Print(report + "\n  The job stays as it is for a debugger, because of " + settings.Deadlock.Name + "=keep.")
	default:
		w.inst.Host.Print(report + fmt.Sprintf("\n  To let such a job wait on, set %s=off. To keep it alive for a debugger, set %[1]s=keep.", settings.Deadlock.Name))
		w.failure.EndJob(1, "", "ended the job because of a deadlock")
	}
}
