package job

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/plan"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// A spawner serves MPI_Comm_spawn. Each spawned job has an mpiexec of its own (RunSpawned), which is a child of
// this one. So one job can fail while another goes on. The spawner passes signals to those children, carries
// their output, and waits for them.
type spawner struct {
	s      *supervisor
	plan   *plan.Plan // of this mpiexec's own job
	output *relay.Output

	running map[*os.Process]bool
	count   int
	status  int // of the first that has failed
}

// spawn plans the job twice. The first time is outside the event loop and only fills caches, since it may wait
// for name servers and other hosts.
func (sp *spawner) spawn(m message.SpawnRequest) {
	plan.AllowCounting(sp.plan.Command)
	draft := &plan.Plan{Command: sp.plan.Command, Pool: sp.plan.Pool.Clone()}
	go func() {
		_, _, _ = draft.Child(m.Request) // the second time reports any error
		sp.s.Post(func() { sp.spawnNow(m) })
	}()
}

func (sp *spawner) spawnNow(m message.SpawnRequest) {
	s := sp.s
	answer := func(outcome pmi.Outcome) {
		s.execute(message.SpawnReply{Host: m.Host, Ticket: m.Ticket, Outcome: outcome})
	}
	sp.count++
	if m.Request.Name = strconv.Itoa(sp.count); sp.plan.Origin.Name != "" {
		m.Request.Name = sp.plan.Origin.Name + "." + m.Request.Name
	}
	child, added, err := sp.plan.Child(m.Request)
	if s.ranks.ShuttingDown() || s.ranks.Released() {
		err = errors.New("the job is ending")
	}
	if err == nil {
		child.Ignored = s.signals.ignored
		err = sp.start(child, added, answer)
	}
	if err != nil {
		answer(pmi.Outcome{Cause: proc.Explain(err)})
	}
}

// start runs a child's mpiexec, and calls answer when that has ended. added are the hosts that it adds to the pool.
func (sp *spawner) start(child *plan.Plan, added hosts.List, answer func(pmi.Outcome)) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	defer unix.Close(ends[1])
	_ = unix.SetNonblock(ends[0], true) // cannot fail on a descriptor that is open
	socket := os.NewFile(uintptr(ends[0]), "spawned job")
	output := relay.NewCollector(sp.output.Spawned(), sp.s.job.Terminal, false)
	stdout, stderr, err := output.Attach(message.NoHost-sp.count, 0)
	if err != nil {
		socket.Close()
		return err
	}
	defer unix.Close(stdout)
	defer unix.Close(stderr)

	// A session of its own keeps it from being taken for something that a failed rank has left behind.
	pid, killSwitch, err := proc.Start(proc.Spec{
		Path: self, Args: []string{os.Args[0], plan.Flag}, Env: sp.s.job.Env, Stdio: [3]int{ends[1], stdout, stderr}, Session: true,
	})
	if err != nil {
		socket.Close()
		return fmt.Errorf("cannot start another mpiexec: %w", err)
	}
	process, _ := os.FindProcess(pid) // it cannot fail on Linux
	sp.running[process] = true
	pool := sp.plan.Pool
	newHosts := pool.Add(added)
	pool.Count(child.Layout, 1)

	go func() {
		_ = gob.NewEncoder(socket).Encode(child) // if it has ended, it gives no answer either
		line, _ := bufio.NewReader(socket).ReadString('\n')
		socket.Close()
		output.Finish()
		outcome, reported := pmi.ParseOutcome(line)
		if !reported {
			sp.output.Report(fmt.Sprintf("spawned job %s: %s", child.Origin.Name, outcome.Cause))
		}
		sp.s.Post(func() {
			killSwitch.Disarm()
			delete(sp.running, process)
			_ = process.Release()
			if pool.Count(child.Layout, -1); sp.status == 0 {
				sp.status = outcome.Status
			}
			if !outcome.Joined {
				pool.Remove(newHosts) // the job has not started, perhaps because of them
			}
			answer(outcome)
		})
	}()
	return nil
}

func (sp *spawner) signal(sig unix.Signal) {
	for process := range sp.running {
		_ = process.Signal(sig) // it may just have ended
	}
}

// wait takes the place of the event loop once this mpiexec's own job has ended with a status. It returns the
// status for all the jobs. deadline is that of -timeout, or zero.
func (sp *spawner) wait(status int, deadline time.Time) int {
	s := sp.s
	var timeout <-chan struct{}
	if !deadline.IsZero() {
		timeout = limit.NewTimer(deadline.Sub(s.clock.Now())).C
	}
	for len(sp.running) > 0 {
		select {
		case call := <-s.calls:
			call()
		case <-s.signals.children:
			proc.Reap()
		case sig := <-s.signals.received:
			if sp.signal(sig.(unix.Signal)); sig == unix.SIGTSTP {
				stopSelf()
			}
		case <-timeout:
			timeout = nil
			sp.output.Report(fmt.Sprintf("the spawned jobs have reached the time limit of %g s", s.job.Command.Timeout.Seconds()))
			status = failure.TimeoutStatus
			sp.signal(unix.SIGTERM)
		}
	}
	// A job that loses one that it is connected to stops with 1.
	if status <= 1 && sp.status != 0 {
		return sp.status
	}
	return status
}
