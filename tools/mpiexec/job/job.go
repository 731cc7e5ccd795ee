// Package job runs one MPI job from start to exit status.
//
// One goroutine owns the job's state. It reacts to PMI requests, ended children, signals and
// deadlines (supervise.go), remembers the first thing that went wrong (failure.go), and ends the
// remaining ranks in steps (shutdown.go).
package job

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

type job struct {
	ranks  []*rank
	byPID  map[int]*rank // started processes and members that may yet be reaped
	server *pmiserver.Server
	output *relay.Output
	grace  time.Duration

	signals     signals
	memberEnded chan struct{}

	failure  *failure // the first
	shutdown shutdown
}

// Run runs a job whose ranks start from the environment env, and returns mpiexec's exit status.
// It takes over the process's signals and children, so a process can run only one job.
func Run(command *cmdline.Command, env []string) int {
	j := &job{
		byPID: map[int]*rank{}, grace: command.Grace, memberEnded: make(chan struct{}, 1),
		output: relay.NewOutput(unix.Stdout, unix.Stderr, command.Label),
	}
	var err error
	if j.ranks, err = planRanks(command, env); err == nil {
		j.server, err = pmiserver.Listen(appNums(j.ranks), j)
	}
	if err != nil {
		j.output.Report(err.Error())
		return startStatus(err)
	}
	binding := planBinding(command.Bind, j.ranks)

	j.signals.catch()
	proc.AdoptOrphans()
	j.start(binding)
	j.signals.catchIgnored()
	j.supervise()

	j.server.Close()
	j.letGo()
	binding.Release()
	return j.finish()
}

// finish delivers the remaining output and then the report. If nothing reads them, a signal gets out.
func (j *job) finish() int {
	status, report := j.verdict()
	delivered := make(chan int, 1)
	go func() { delivered <- j.deliver(status, report) }()

	var patience <-chan time.Time
	if j.shutdown.signal != 0 {
		patience = time.After(killDelay)
	}
	for {
		select {
		case status := <-delivered:
			return status
		case received := <-j.signals.received:
			if sig := received.(unix.Signal); j.signals.endsJob(sig) {
				return signalStatus(sig)
			}
		case <-patience:
			return max(status, 1)
		}
	}
}

func (j *job) deliver(status int, report string) int {
	switch err := j.output.Finish(); {
	case errors.Is(err, unix.EPIPE):
		// As in "mpiexec ... | head": the reader has seen all that it wanted.
		if status == 0 || status == signalStatus(unix.SIGPIPE) {
			return signalStatus(unix.SIGPIPE)
		}
	case err != nil:
		j.output.Report(fmt.Sprintf("some of the job's output was lost: %v", err))
		status = max(status, 1)
	}
	if report != "" {
		j.output.Report(report)
	}
	return status
}

// hostName never resolves the name, which in a container often cannot be done.
func hostName() string {
	if name, err := os.Hostname(); err == nil && name != "" {
		return name
	}
	return "localhost"
}
