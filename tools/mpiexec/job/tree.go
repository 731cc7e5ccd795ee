package job

import (
	"errors"
	"fmt"
	"io"
	"time"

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
	for _, b := range j.branches {
		if index <= b.hosts[len(b.hosts)-1].Index {
			b.send(order)
			break
		}
	}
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
		j.lose(b, fmt.Sprintf("cannot start on %s%s: %v", b.hosts[0].Name, j.fromHere(), err))
		return
	case b.stage == done:
		stream.Close()
		return
	}
	registerMessages()
	b.link = link.New(stream,
		func(m message) { j.post(func() { j.hear(b, m.Body) }) },
		func(cause error) {
			text := fmt.Sprintf("lost %s%s: %s", b.hosts[0].Name, j.fromHere(), explainLoss(b.agent, cause))
			j.post(func() { j.lose(b, text) })
		})
	b.link.Watch(j.Command.Launch.DeadAfter)
	b.send(setup{j.description, b.hosts[0], b.hosts[1:]})
}

// fromHere matters because a user may never have logged in from this host to the next.
func (j *job) fromHere() string {
	if j.head != nil {
		return ""
	}
	return " (from " + j.host.Name + ")"
}

func explainLoss(agent remote.Agent, cause error) string {
	switch {
	case errors.Is(cause, link.ErrSilent):
		return cause.Error() + ", so it is down or cut off (DUNLIN_DEAD_HOST_S sets the time)"
	case errors.Is(cause, link.ErrMalformed):
		return cause.Error() + ", perhaps a command that a start-up file of the shell has left running"
	case errors.Is(cause, io.EOF):
		cause = errors.New("its agent has ended, or the connection has closed")
	}
	if words := agent.LastWords(); words != "" {
		return fmt.Sprintf("%v: %s", cause, words)
	}
	return cause.Error()
}

func (j *job) lose(b *branch, text string) {
	if b.stage != done {
		b.giveUp()
		j.tell(report{Host: b.hosts[0].Index, Status: 1, Text: text, Kind: launcherFailed})
		j.beginShutdown(0)
	}
}

func (b *branch) giveUp() {
	b.stage = done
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
		least = min(least, b.stage)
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
	patience := time.After(time.Second)
	for _, b := range j.branches {
		if b.link == nil {
			continue
		}
		select {
		case <-b.link.Flushed():
		case <-patience:
			return
		}
	}
}
