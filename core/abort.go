package core

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/diag"
	"dunlin/core/handle"
	"dunlin/core/profile"
	"dunlin/fabric/sys/limit"
)

// Abort implements MPI_Abort. It always ends the whole job.
func (p *Process) Abort(id handle.ID, code int) error {
	name := "comm"
	if c := p.Comms.Get(id); c != nil && c.name != "" {
		name = c.name
	}
	reason := fmt.Sprintf("called MPI_Abort(%s, %d)", name, code)
	message := reason
	if p.connected() && p.connection.Job.Launched() {
		message = "" // the launcher says it, and only for the first rank
	}
	p.Page.End(diag.Aborted, "")
	p.abort(boot.ExitStatus(code), message, reason)
	return nil
}

const fatalError = "stopped on a fatal MPI error"

// Die prints why this rank cannot go on, and ends the job.
func (p *Process) Die(message string) {
	message = limit.Explain(message)
	p.Page.End(diag.Failed, message)
	p.abort(1, message, fatalError)
}

func (p *Process) abort(status int, message, reason string) {
	p.Page.End(diag.Stopped, "")
	p.flush(func() {
		if message != "" {
			p.say(message)
		}
		if p.connection != nil {
			p.connection.Job.Abort(status, reason)
			if open := p.connection.Fabric; open != nil {
				open.Abort(status)
			}
		}
	}, func() {
		if p.connection != nil {
			p.connection.Job.Leave(status, p.connected())
		}
		p.host.Exit(status)
	})
}

func (p *Process) say(message string) {
	fmt.Fprintf(os.Stderr, "dunlin: %s%s\n", p.who(), limit.Explain(message))
}

// who starts a message with the rank, which before MPI_Init only the launcher can tell.
func (p *Process) who() string {
	if p.connection != nil {
		if name := boot.SpawnInfoOf(p.connection.Job).Name; name != "" {
			return fmt.Sprintf("rank %d of spawned job %s: ", p.process(), name)
		}
		return fmt.Sprintf("rank %d: ", p.process())
	}
	if rank, err := strconv.Atoi(p.host.Get("PMI_RANK")); err == nil {
		return fmt.Sprintf("rank %d: ", rank)
	}
	return ""
}

// leave follows another rank's abort.
func (p *Process) leave(status int) {
	p.Page.End(diag.Followed, "")
	p.flush(func() {
		if p.connection.Networked {
			// The news must reach those that the first rank had no connection to. It must not outrun
			// that rank's report to the launcher, which would then blame this one.
			p.connection.Fabric.Abort(status)
			time.Sleep(500 * time.Millisecond)
		}
	}, func() {
		p.connection.Job.Leave(status, true)
		p.host.Exit(status)
	})
}

// flush writes out the program's output, and then calls announce and exit. The flush can block for good:
// another thread may be reading stdin, or this one may be inside a Fortran PRINT. So announce waits only
// for a while, and exit beyond that only for a slow reader.
func (p *Process) flush(announce, exit func()) {
	announce, exit = sync.OnceFunc(announce), sync.OnceFunc(exit)
	limit.AfterFunc(3*time.Second, func() {
		waiting := stdoutIsFull() // asked first, since the launcher makes room on hearing the news
		announce()
		for ; waiting; waiting = stdoutIsFull() {
			time.Sleep(time.Second)
		}
		exit()
	})
	p.host.Flush()
	p.publishProfile(profile.Aborting)
	announce()
	exit()
}

// stdoutIsFull is false if the reader has gone, which poll reports as an event.
func stdoutIsFull() bool {
	events, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}, 0)
	return events == 0 || errors.Is(err, unix.EINTR)
}
