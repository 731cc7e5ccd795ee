package failure

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"dunlin/core/boot"
	"dunlin/core/check"
	"dunlin/core/diag"
	"dunlin/core/handle"
	"dunlin/fabric/sys/limit"

	"golang.org/x/sys/unix"
)

// Abort implements MPI_Abort. It always ends the whole job.
func (p *Part) Abort(id handle.ID, code int) error {
	name := "comm"
	if c := p.objects.Comms.Get(id); c != nil && c.Name != "" {
		name = c.Name
	}
	reason := fmt.Sprintf("called MPI_Abort(%s, %d)", name, code)
	message := reason
	if p.inst.Connected() && p.inst.Connection.Job.Launched() {
		message = "" // the launcher says it, and only for the first rank
	}
	p.inst.Page.End(diag.Aborted, "")
	p.EndJob(boot.ExitStatus(code), message, reason)
	return nil
}

const fatalError = "stopped on a fatal MPI error"

// Die prints why this rank cannot go on, and ends the job.
func (p *Part) Die(message string) {
	message = limit.Explain(message)
	p.inst.Page.End(diag.Failed, message)
	p.EndJob(1, message, fatalError)
}

// EndJob prints the message, if any, tells the launcher the reason, tells the other ranks, and exits.
func (p *Part) EndJob(status int, message, reason string) {
	p.inst.Page.End(diag.Stopped, "")
	p.flush(func() {
		if message != "" {
			p.inst.Say(message)
		}
		if p.inst.Connection != nil {
			p.inst.Connection.Job.Abort(status, reason)
			if open := p.inst.Connection.Fabric; open != nil {
				open.Abort(status)
			}
		}
	}, func() {
		if p.inst.Connection != nil {
			p.inst.Connection.Job.Leave(status, p.inst.Connected())
		}
		p.inst.Host.Exit(status)
	})
}

// FollowAbort follows another rank's abort.
func (p *Part) FollowAbort(status int) {
	p.inst.Page.End(diag.Followed, "")
	p.flush(func() {
		if p.inst.Connection.Networked() {
			// The news must reach those that the first rank had no connection to. It must not outrun
			// that rank's report to the launcher, which would then blame this one.
			p.inst.Connection.Fabric.Abort(status)
			time.Sleep(500 * time.Millisecond)
		}
	}, func() {
		p.inst.Connection.Job.Leave(status, true)
		p.inst.Host.Exit(status)
	})
}

// flush writes out the program's output, and then calls announce and exit. The flush can block for good:
// another thread may be reading stdin, or this one may be inside a Fortran PRINT. So announce waits only
// for a while, and exit beyond that only for a slow reader.
func (p *Part) flush(announce, exit func()) {
	announce, exit = sync.OnceFunc(announce), sync.OnceFunc(exit)
	limit.AfterFunc(3*time.Second, func() {
		waiting := stdoutIsFull() // asked first, since the launcher makes room on hearing the news
		announce()
		for ; waiting; waiting = stdoutIsFull() {
			time.Sleep(time.Second)
		}
		exit()
	})
	p.inst.Host.Flush()
	p.BeforeExit()
	announce()
	exit()
}

// stdoutIsFull is false if the reader has gone, which poll reports as an event.
func stdoutIsFull() bool {
	events, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}, 0)
	return events == 0 || errors.Is(err, unix.EINTR)
}

// DieOfMistake is Die for a report of several lines, which many ranks may make at once. Dunlin's mpiexec
// reads the first from its page.
func (p *Part) DieOfMistake(report string) {
	report += "\n  " + check.TolerateHint
	if p.inst.Page == nil || !p.inst.Connection.Job.Launched() || len(report) > len(p.inst.Page.Header.Message) {
		p.Die(report)
		return
	}
	p.inst.Page.End(diag.Failed, report)
	p.EndJob(1, "", fatalError)
}
