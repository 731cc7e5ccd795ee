package job

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// Each spawned job has an mpiexec of its own (spawned.go), which is a child of the head's. So one job can fail
// while another goes on. The head passes signals to those, carries their output, and outlasts them.

// A request travels up, and its answer down.
type (
	spawnWanted struct {
		Host, Ticket int
		Request      pmi.Spawn
	}
	spawnEnded struct {
		Host, Ticket int
		Outcome      pmi.Outcome
	}
)

// askers are this host's ranks that have had no answer yet.
type askers[Answer any] struct {
	answers map[int]func(Answer) // by ticket
	tickets int
}

func (a *askers[Answer]) add(answer func(Answer)) (ticket int) {
	if a.tickets++; a.answers == nil {
		a.answers = map[int]func(Answer){}
	}
	a.answers[a.tickets] = answer
	return a.tickets
}

func (a *askers[Answer]) answer(ticket int, answer Answer) {
	a.answers[ticket](answer)
	delete(a.answers, ticket)
}

func (j *job) askToSpawn(request pmi.Spawn, answer func(pmi.Outcome)) {
	j.tell(spawnWanted{j.host.Index, j.askers.add(answer), request})
}

func (j *job) answerSpawn(m spawnEnded) {
	if !j.route(m.Host, m) {
		j.askers.answer(m.Ticket, m.Outcome)
	}
}

// offspring is the jobs that a head's own has spawned.
type offspring struct {
	*plan   // of the head's own job
	running map[*os.Process]bool
	count   int
	status  int    // of the first that has failed
	cause   string // why the head's own job has not met its parents
}

// spawn plans the job twice. The first time fills caches, and may wait for name servers and other hosts.
func (h *head) spawn(m spawnWanted) {
	command := h.offspring.Command
	command.AskWith(asker(command))
	draft := &plan{Command: command, Pool: h.offspring.Pool.Clone()}
	go func() {
		_, _, _ = draft.planSpawned(m.Request) // the second time reports any error
		h.job.post(func() { h.spawnNow(m) })
	}()
}

func (h *head) spawnNow(m spawnWanted) {
	answer := func(outcome pmi.Outcome) { h.job.obey(spawnEnded{m.Host, m.Ticket, outcome}) }
	o := &h.offspring
	o.count++
	if m.Request.Name = strconv.Itoa(o.count); o.Lineage.Name != "" {
		m.Request.Name = o.Lineage.Name + "." + m.Request.Name
	}
	p, added, err := o.planSpawned(m.Request)
	if h.job.shutdown.step != notBegun || h.job.finishing {
		err = errors.New("the job is ending")
	}
	if err == nil {
		p.Ignored = h.job.signals.ignoredNumbers()
		err = h.startSpawned(p, added, answer)
	}
	if err != nil {
		answer(pmi.Outcome{Cause: proc.Explain(err)})
	}
}

func (h *head) startSpawned(p *plan, added hosts.List, answer func(pmi.Outcome)) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find mpiexec itself: %w", err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	defer unix.Close(ends[1])
	_ = unix.SetNonblock(ends[0], true) // cannot fail on a descriptor that is open
	o, socket := &h.offspring, os.NewFile(uintptr(ends[0]), "spawned job")
	output := relay.NewCollector(h.output.Spawned(), h.job.Terminal, false)
	stdout, stderr, err := output.Attach(noHost-o.count, 0)
	if err != nil {
		socket.Close()
		return err
	}
	defer unix.Close(stdout)
	defer unix.Close(stderr)
	// A session of its own keeps it from being taken for something that a failed rank has left behind.
	pid, tether, err := proc.Start(proc.Spec{
		Path: self, Args: []string{os.Args[0], PlanFlag}, Env: h.job.Env, Stdio: [3]int{ends[1], stdout, stderr}, Session: true,
	})
	if err != nil {
		socket.Close()
		return fmt.Errorf("cannot start another mpiexec: %w", err)
	}
	process, _ := os.FindProcess(pid) // it cannot fail on Linux
	o.running[process] = true
	joined := o.Pool.Add(added)
	o.Pool.Count(p.Layout, 1)
	go func() {
		_ = gob.NewEncoder(socket).Encode(p) // if it has ended, it gives no answer either
		line, _ := bufio.NewReader(socket).ReadString('\n')
		socket.Close()
		output.Finish()
		outcome, said := pmi.ParseOutcome(line)
		if !said {
			h.output.Report(fmt.Sprintf("spawned job %s: %s", p.Lineage.Name, outcome.Cause))
		}
		h.job.post(func() {
			tether.Release()
			delete(o.running, process)
			_ = process.Release()
			if o.Pool.Count(p.Layout, -1); o.status == 0 {
				o.status = outcome.Status
			}
			if !outcome.Joined {
				o.Pool.Remove(joined) // the job has not started, perhaps because of them
			}
			answer(outcome)
		})
	}()
	return nil
}

func (o *offspring) signal(sig unix.Signal) {
	for process := range o.running {
		_ = process.Signal(sig) // it may just have ended
	}
}

// outlastSpawned takes the status of the head's own job, and returns the one for them all.
func (h *head) outlastSpawned(status int) int {
	j, o := h.job, &h.offspring
	var timeout <-chan struct{}
	if !h.timeout.IsZero() {
		timeout = limit.NewTimer(h.timeout.Sub(j.clock.now())).C
	}
	reported := h.output.Lost() != nil
	for len(o.running) > 0 {
		select {
		case call := <-j.calls:
			call()
		case <-j.signals.children:
			proc.Reap()
		case sig := <-j.signals.received:
			if o.signal(sig.(unix.Signal)); sig == unix.SIGTSTP {
				_ = unix.Kill(unix.Getpid(), unix.SIGSTOP)
			}
		case <-timeout:
			timeout = nil
			h.output.Report(fmt.Sprintf("the spawned jobs have reached the time limit of %g s", j.Command.Timeout.Seconds()))
			status = timeoutStatus
			o.signal(unix.SIGTERM)
		}
	}
	// A job that loses one that it is connected to stops with 1.
	if status <= 1 && o.status != 0 {
		status = o.status
	}
	if reported {
		return status
	}
	return h.deliver(status, "", "")
}

func (s *signals) ignoredNumbers() (numbers []unix.Signal) {
	for _, sig := range s.ignored {
		numbers = append(numbers, sig.(unix.Signal))
	}
	return numbers
}

// spawned returns the plan for a job whose parent has no mpiexec of ours.
func (p *plan) spawned(request pmi.Spawn) (*plan, error) {
	// Another launcher may have left its whole job's CPUs in a variable, and the children get only the parent's.
	options, allowed := &p.Command.Bind, bind.Allowed()
	if options.Only = slices.DeleteFunc(options.Only, func(id int) bool { return !slices.Contains(allowed, id) }); len(options.Only) == 0 {
		options.Only = nil
	}
	p.Command.AskWith(asker(p.Command))
	next, _, err := p.planSpawned(request)
	return next, err
}

// planSpawned returns the plan for a job that one of p's ranks has asked for, and the hosts that it adds.
func (p *plan) planSpawned(request pmi.Spawn) (*plan, hosts.List, error) {
	command, added, err := p.Command.Spawned(request, p.Pool.Clone())
	if err != nil {
		return nil, nil, err
	}
	next := &plan{Command: command, Pool: p.Pool.Clone(), Dir: request.Dir}
	if next.Pool.Add(added) != nil {
		command.Universe = max(command.Universe, next.Pool.Slots())
	}
	next.Lineage.Name, next.Lineage.ParentPort = request.Name, request.Port
	for _, program := range request.Programs {
		next.Lineage.AppNums = append(next.Lineage.AppNums, program.AppNum)
	}
	if next.Layout, err = command.Layout(os.Getenv); err == nil && command.ShowMap {
		command.Warnings = append(command.Warnings, strings.Split(strings.TrimSpace(next.Layout.String()), "\n")...)
	}
	return next, added, err
}
