package core

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/deadlock"
	"dunlin/core/deadlock/watch"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/fabric/sys/settings"
)

// deadlockPace makes a report take just over 1 s as a rule, and 3 s at worst.
const deadlockPace = 300 * time.Millisecond

// A deadlockWatch is the process's side of the search for deadlock.
type deadlockWatch struct {
	*Process
	keepAlive bool

	lastLook time.Time
	lastUsed time.Duration // processor time
}

func (p *Process) watchForDeadlock() error {
	if p.tolerant {
		p.engine.BufferAnySize()
	}
	w := &deadlockWatch{Process: p}
	switch strings.ToLower(settings.Deadlock.Read(p.host.Get)) {
	case "off":
		return nil
	case "keep":
		w.keepAlive = true
	case "", "end":
	default:
		return settings.Deadlock.Refuse(p.host.Get, "it must be end, keep or off")
	}
	watch.Start(p.engine, watch.Config{
		Rank: p.process(), Size: int32(p.connection.Job.Size()), Pace: p.deadlockPace,
		Label: p.labelOf, Stalled: p.checks.ReviewAll, Complete: w.complete, Found: w.found,
	})
	return nil
}

func (w *deadlockWatch) complete(s *deadlock.Statement, waiting int) bool {
	s.Final, s.Finals = w.meeting, w.meetings
	if w.threadLevel == std.THREAD_MULTIPLE && (!s.Final || w.users > 1) && w.host.Threads() != waiting {
		if w.computing() {
			return false
		}
		s.Doubt = "has other threads, which may still call MPI"
	}
	if s.Doubt == "" && !s.Final && w.PortOpen() {
		s.Doubt = "has a port open, through which another job may connect"
	}
	s.Host, _ = os.Hostname()
	s.PID = os.Getpid()
	for win := range w.Wins.All {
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
		w.host.Print(report)
	case w.keepAlive:
		w.host.Print(report + "\n  The job stays as it is for a debugger, because of " + settings.Deadlock.Name + "=keep.")
	default:
		w.host.Print(report + fmt.Sprintf("\n  To let such a job wait on, set %s=off. To keep it alive for a debugger, set %[1]s=keep.", settings.Deadlock.Name))
		w.abort(1, "", "ended the job because of a deadlock")
	}
}

func (p *Process) labelOf(context *p2p.Context) string {
	for w := range p.Wins.All {
		if w.Comm.Context == context {
			return "window " + w.Label()
		}
	}
	for f := range p.Files.All {
		if f.Comm.Context == context {
			return fmt.Sprintf("file %q", f.Name())
		}
	}
	for c := range p.Comms.All {
		if c.Context == context && c.name == "" {
			return "communicator " + c.Label()
		} else if c.Context == context {
			return c.Label()
		}
	}
	return "a communicator that has been freed"
}

// needs states what a request that is pending waits for.
func (r *Request) needs(n *p2p.Needs) {
	switch {
	case r.settled():
	case r.operation == sending, r.operation == receiving:
		n.Transfer(&r.transfer)
	case r.operation == exchanging:
		n.Transfer(&r.transfer)
		n.Transfer(r.second)
	case r.operation == collective:
		r.schedule.Needs(n)
	case r.operation == filing:
		r.file.Needs(n)
	case r.operation == accessing && r.comm.win != nil:
		r.comm.win.Needs(n)
	case r.operation == delegated:
		r.activity.needs(n)
	default:
		n.Unknown()
	}
}

func (s *scan) needsAll(n *p2p.Needs) {
	for _, r := range s.requests {
		r.needs(n)
	}
}

func (s *scan) needsAny(n *p2p.Needs) {
	n.Any = true
	s.needsAll(n)
}
