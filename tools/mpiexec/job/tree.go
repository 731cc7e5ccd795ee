package job

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"
	"time"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/remote"
)

// A stage is how far a host has got. When all have reached one, the head gives the next order.
type stage int

const (
	preparing stage = iota
	ready           // its programs have been found; next comes start
	idle            // its ranks are over; next comes finish
	done            // their output has been delivered, or the host is lost
)

// A branch is an agent that this process has started, and those that it starts in turn.
type branch struct {
	hosts []host // the agent's own comes first
	agent remote.Agent
	link  *link.Link[message] // nil until it has started
	stage stage

	missedCalls int // of the roll, since it was last heard
}

func (b *branch) send(order any) {
	if b.link != nil && b.stage != done {
		b.link.Send(message{order})
	}
}

// route passes an order towards a host, and reports false if that is this one.
func (j *job) route(index int, order any) bool {
	if index == j.host.Index {
		return false
	}
	after := sort.Search(len(j.branches), func(i int) bool { return j.branches[i].hosts[0].Index > index })
	j.branches[after-1].send(order)
	return true
}

func (j *job) startBranches(below []host) (err error) {
	parts := remote.Split(j.Command.Launch, below)
	logins := make([]string, len(parts))
	for i, part := range parts {
		logins[i] = part[0].Login()
	}
	j.fleet, err = remote.Start(j.Command.Launch, logins)
	for i, agent := range j.fleet.Agents {
		b := &branch{hosts: parts[i], agent: agent}
		j.branches = append(j.branches, b)
		go func() {
			stream, err := agent.Await()
			j.post(func() { j.connect(b, stream, err) })
		}()
	}
	return err
}

func (j *job) connect(b *branch, stream link.Stream, err error) {
	switch {
	case err != nil:
		j.lose(b, err.Error())
		return
	case b.stage == done:
		stream.Close()
		return
	}
	registerMessages()
	b.link = link.New(stream,
		func(m message) { j.post(func() { j.hear(b, m.Body) }) },
		func(cause error) { j.explainLoss(b, cause) })
	b.link.Watch(j.Command.Launch.DeadAfter)
	b.send(setup{j.description, b.hosts[0], b.hosts[1:]})
}

// explainLoss runs apart from the state's goroutine, because it waits for what ssh or srun has to say.
func (j *job) explainLoss(b *branch, cause error) {
	text := cause.Error()
	switch {
	case errors.Is(cause, link.ErrSilent):
		text += ", so it is down or cut off (DUNLIN_DEAD_HOST_S sets the time)"
	case errors.Is(cause, link.ErrUnheard):
		text = fmt.Sprintf("its agent left after hearing nothing for %g s, as after an outage of the network (DUNLIN_DEAD_HOST_S sets the time)",
			j.Command.Launch.DeadAfter.Seconds())
	case errors.Is(cause, link.ErrMalformed):
		text += ", perhaps a command that a start-up file of the shell has left running"
	case errors.Is(cause, io.EOF):
		text = "its agent has ended, or the connection has closed"
		fallthrough
	default:
		text = strings.TrimSuffix(text+": "+b.agent.LastWords(), ": ")
	}
	j.post(func() { j.lose(b, text) })
}

// startingStep is the time in which srun ends all the agents if one fails, and only its words tell which.
func (j *job) startingStep() bool { return j.Command.Launch.Method == remote.Slurm && !j.started }

func (j *job) lose(b *branch, cause string) {
	if b.stage == done {
		return
	}
	what := "lost " + b.hosts[0].Name
	if j.startingStep() {
		what = "cannot start by srun"
	} else if b.link == nil {
		what = "cannot start on " + b.hosts[0].Name
	}
	if j.head == nil {
		what += " (from " + j.host.Name + ")" // a way that the user may never have tried
	}
	b.giveUp()
	j.tell(report{Host: b.hosts[0].Index, Status: 1, Text: what + ": " + cause, Kind: hostLost})
	j.beginShutdown(0)
}

func (b *branch) giveUp() {
	b.stage = done
	if b.link != nil {
		b.link.Close()
	}
	b.agent.GiveUp()
}

// dropUnstarted keeps a job that is ending from waiting for hosts that have yet to answer.
func (j *job) dropUnstarted() {
	for _, b := range j.branches {
		if b.link == nil {
			b.giveUp()
		}
	}
}

// reportStage tells when this host and all those below it have reached a new stage.
func (j *job) reportStage() (advanced bool) {
	least := j.stage
	for _, b := range j.branches {
		if least = min(least, b.stage); least <= j.reported {
			break
		}
	}
	if least <= j.reported {
		return false
	}
	j.reported = least
	j.tell(reached{least})
	return true
}

// flushBranches waits a moment for the orders so far to leave.
func (j *job) flushBranches() {
	patience := limit.NewTimer(time.Second)
	defer patience.Stop()
	for _, b := range j.branches {
		if b.link == nil {
			continue
		}
		select {
		case <-b.link.Flushed():
		case <-patience.C:
			return
		}
	}
}
