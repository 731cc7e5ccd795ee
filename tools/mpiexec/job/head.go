package job

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/clock"
	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/local"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/plan"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/tree"
)

// repeatDelay is the time within which a repeated signal is the same request. timeout(1), for one, signals
// its child and then its whole process group.
const repeatDelay = 200 * time.Millisecond

// The head decides for the whole job. It is part of mpiexec's supervisor.
type head struct {
	s      *supervisor
	plan   *plan.Plan
	output *relay.Output

	inputAcks chan message.InputAck
	profile   *os.File // nil unless one is asked for
	names     pmiserver.Names
	notices   notices
	joins     joinCheck
	spawner   spawner
	status    statusServer

	failures     failure.Log
	shutdownSent bool
	cause        string // of a spawned job's end, for its parents

	signal   unix.Signal // the first that told mpiexec to stop, if any
	signalAt time.Time
	timeout  time.Time // zero if there is none
	giveUpAt time.Time // likewise
}

func newHead(s *supervisor, p *plan.Plan) *head {
	h := &head{s: s, plan: p}
	h.output = relay.NewOutput(unix.Stdout, unix.Stderr, h.format(), p.Layout.HostNames())
	h.notices = notices{output: h.output, shown: map[string]bool{}}
	h.joins = joinCheck{notices: &h.notices, first: map[int]message.Library{}}
	h.spawner = spawner{s: s, plan: p, output: h.output, running: map[*os.Process]bool{}}
	h.status = statusServer{s: s, layout: p.Layout, replies: map[int]chan message.StatusReply{}}
	if p.Command.Timeout > 0 {
		h.timeout = s.clock.Now().Add(p.Command.Timeout)
	}
	return h
}

func (h *head) run() pmi.Outcome {
	h.plan.Pool.Count(h.plan.Layout, 1)
	setup, err := h.setup()
	if err != nil {
		status, text := h.adaptForSpawned(1, proc.Explain(err))
		return pmi.Outcome{Status: h.report(status, text, ""), Cause: h.cause}
	}
	h.status.serve()
	h.s.prepare(setup, h.output, nil)
	status := h.writeProfile(h.s.loop())

	lossReported := h.output.Lost() != nil
	if status = h.spawner.wait(status, h.timeout); !lossReported {
		status = h.report(status, "", "")
	}
	return pmi.Outcome{Status: status, Cause: h.cause, Joined: h.s.ranks.Worlds() > 0}
}

// handle takes an event from any host.
func (h *head) handle(event any) {
	s := h.s
	switch m := event.(type) {
	case message.Reached:
		h.proceed(m.Stage)
	case message.Shutdown:
		if !h.shutdownSent {
			h.shutdownSent = true
			s.execute(m)
		}
	case message.Joined:
		s.execute(m)
	case message.Failed:
		h.failures.Expect(m.Host)
	case failure.Report:
		h.failures.Add(m)
	case failure.PostMortem:
		h.failures.AddPostMortem(m)
	case message.Unresponsive:
		h.failures.AddUnresponsive(m.Hosts)
	case message.Signalled:
		if h.signal == 0 && !s.ranks.Released() {
			h.onEndingSignal(m.Signal, m.Host)
		}
	case message.StatusReply:
		h.status.takeReply(m)
	case message.Output:
		go h.write(m)
	case message.InputAck:
		h.inputAcks <- m
	case message.SpawnRequest:
		h.spawner.spawn(m)
	case message.NameRequest:
		s.execute(message.NameReply{Host: m.Host, Ticket: m.Ticket, Answer: h.names.Serve(m.Request)})
	case message.Notice:
		h.notices.show(m.Text)
	case message.Unjoined:
		h.joins.addUnjoined(m)
	case message.Library:
		if err := h.joins.compareLibrary(m); err != nil {
			s.ranks.Fail(err)
		}
	}
}

// proceed takes the stage that all hosts have reached.
func (h *head) proceed(stage message.Stage) {
	switch s := h.s; {
	case stage == message.Ready && !s.ranks.ShuttingDown():
		s.execute(message.Start{})
		h.startInput()
	case stage == message.Idle:
		s.execute(message.Finish{CutShort: s.ranks.ShuttingDown()})
	case stage == message.Done:
		status, text := h.adaptForSpawned(h.failures.Result())
		details := h.failures.Details(h.plan.Layout, s.ranks.Started())
		status = h.joins.adjustStatus(status)
		// The loop goes on meanwhile, so that a signal still ends mpiexec if nothing reads the report.
		go func() {
			h.notices.writing.Wait()
			status := h.report(status, text, details)
			s.Post(func() {
				s.tree.Close()
				s.exit = &status
			})
		}()
	}
}

// onEndingSignal passes the first on, which starts the grace period. A second one ends that.
// origin is the host whose agent got the signal, or "".
func (h *head) onEndingSignal(sig unix.Signal, origin string) {
	h.spawner.signal(sig)
	switch s := h.s; {
	case s.ranks.Released():
		s.exit = new(proc.SignalStatus(sig))
	case h.signal == 0:
		h.signal, h.signalAt = sig, s.clock.Now()
		h.failures.AddSignal(sig, origin)
		s.execute(message.Interrupt{Signal: sig})
		if !s.ranks.Started() {
			h.failures.Add(failure.Report{Host: message.NoHost}) // no rank will fail, and yet the job has
		}
	case !s.ranks.Killed() && s.clock.Now().Sub(h.signalAt) > repeatDelay:
		s.execute(message.EndGrace{})
	}
}

// checkDeadlines does what is due, and returns the time of the next deadline, or zero.
func (h *head) checkDeadlines(now time.Time) time.Time {
	s := h.s
	if !h.timeout.IsZero() && !now.Before(h.timeout) {
		if h.timeout = (time.Time{}); !s.ranks.Released() {
			h.timeOut()
		} else {
			s.ranks.BeginShutdown(0) // even a job that is finishing may wait for a stuck agent
		}
		h.spawner.signal(unix.SIGTERM)
	}
	// After a signal, neither a reader that never reads nor an agent that is stopped keeps mpiexec.
	switch hasAgents := s.tree.Len() > 0; {
	case h.signal == 0:
	case !h.giveUpAt.IsZero() && !now.Before(h.giveUpAt):
		status, _ := h.failures.Result()
		if s.exit = new(max(status, 1)); status == 0 && hasAgents {
			s.exit = new(proc.SignalStatus(h.signal))
		}
	case !h.giveUpAt.IsZero():
	case hasAgents && (s.ranks.Released() || s.ranks.Killed()):
		h.giveUpAt = now.Add(tree.PingLimit)
	case s.ranks.Released():
		h.giveUpAt = now.Add(local.KillDelay)
	}
	return clock.Earliest(h.timeout, h.giveUpAt)
}

// timeOut shows the status and then ends the job. A reader that never reads does not keep the job alive.
func (h *head) timeOut() {
	s := h.s
	h.failures.AddTimeout(fmt.Sprintf("the job has reached its time limit of %g s", s.job.Command.Timeout.Seconds()))
	if !s.ranks.Started() || s.ranks.ShuttingDown() {
		s.ranks.BeginShutdown(0)
		return
	}
	end := func() { s.Post(func() { s.ranks.BeginShutdown(0) }) }
	limit.AfterFunc(statusLimit+time.Second, end)
	go func() {
		status := h.status.collect()
		h.output.Explain("at the time limit, this is what the ranks were doing:", status.Table())
		end()
	}()
}

// adaptForSpawned adapts the result of a job that has parents. One that has not started is only MPI_Comm_spawn's error.
func (h *head) adaptForSpawned(status int, text string) (int, string) {
	name := h.plan.Origin.Name
	if name == "" {
		return status, text
	}
	h.cause = cmp.Or(text, h.plan.Command.Programs[0].Args[0]+" has ended without calling MPI_Init")
	switch {
	case h.s.ranks.Worlds() == 0, h.failures.CannotRun():
		return 0, ""
	case text == "":
		return status, ""
	}
	return status, fmt.Sprintf("spawned job %s: %s", name, text)
}

// report prints the job's result, and returns the exit status that allows for any lost output.
func (h *head) report(status int, text, details string) int {
	switch err := h.output.Lost(); {
	case errors.Is(err, unix.EPIPE):
		// As in "mpiexec ... | head": the reader has seen all that it wanted.
		if status == 0 || status == proc.SignalStatus(unix.SIGPIPE) {
			return proc.SignalStatus(unix.SIGPIPE)
		}
	case err != nil:
		h.output.Report(fmt.Sprintf("some of the job's output was lost: %v", err))
		status = max(status, 1)
	}
	if text != "" {
		h.output.Explain(text, details)
	}
	return status
}
