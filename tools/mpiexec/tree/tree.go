// Package tree keeps the links from one process, mpiexec or an agent, to the agents that it starts.
// Its methods are for the goroutine of that process's event loop.
package tree

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"time"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/link"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/remote"
)

// An Owner is the process's event loop.
type Owner interface {
	// Post has the loop make a call. It is for other goroutines.
	Post(call func())
	// Notify sends an event towards the head.
	Notify(event any)
	// Receive takes an event that a branch has sent.
	Receive(from *Branch, event any)
	// Lost reports that the branch which starts at a host has failed, before or after its agent connected.
	Lost(host message.Host, connected bool, cause string)
}

// A Tree is the branches below one process.
type Tree struct {
	owner    Owner
	job      *message.Job
	agents   *remote.Group
	branches []*Branch // in the order of their hosts' indexes
	nextPing time.Time
}

// A Branch is an agent that this process has started, and those that it starts in turn.
type Branch struct {
	hosts       []message.Host // the agent's own comes first
	agent       remote.Agent
	link        *message.Link // nil until it has connected
	stage       message.Stage
	missedPings int // since its last message
}

// Start starts agents for some hosts, and does not wait for them. With an error, the tree has those that did start.
func Start(owner Owner, job *message.Job, hosts []message.Host) (*Tree, error) {
	parts := remote.Split(job.Command.Launch, hosts)
	logins := make([]string, len(parts))
	for i, part := range parts {
		logins[i] = part[0].Login()
	}
	agents, err := remote.Start(job.Command.Launch, logins)
	t := &Tree{owner: owner, job: job, agents: agents}
	for i, agent := range agents.Agents {
		b := &Branch{hosts: parts[i], agent: agent}
		t.branches = append(t.branches, b)
		go func() {
			stream, err := agent.Await()
			owner.Post(func() { t.connect(b, stream, err) })
		}()
	}
	return t, err
}

func (t *Tree) connect(b *Branch, stream link.Stream, err error) {
	switch {
	case err != nil:
		t.lose(b, err.Error())
		return
	case b.stage == message.Done:
		stream.Close()
		return
	}
	b.link = message.NewLink(stream,
		func(event any) { t.owner.Post(func() { t.receive(b, event) }) },
		func(cause error) { t.explainLoss(b, cause) })
	b.link.StartHeartbeats(t.job.Command.Launch.DeadAfter)
	b.Send(message.Setup{Job: t.job, Host: b.hosts[0], Below: b.hosts[1:]})
}

func (t *Tree) receive(b *Branch, event any) {
	b.missedPings = 0
	switch m := event.(type) {
	case message.Pong:
	case message.Reached:
		if b.stage = m.Stage; b.stage == message.Done {
			b.link.Close()
		}
	default:
		t.owner.Receive(b, event)
	}
}

// Len returns the number of branches.
func (t *Tree) Len() int { return len(t.branches) }

// Reached reports whether every branch has got as far as a stage.
func (t *Tree) Reached(stage message.Stage) bool {
	return !slices.ContainsFunc(t.branches, func(b *Branch) bool { return b.stage < stage })
}

// Send drops a command for a branch that has not connected, or is done.
func (b *Branch) Send(command any) {
	if b.link != nil && b.stage != message.Done {
		b.link.Send(message.Envelope{Body: command})
	}
}

// Broadcast sends a command to every branch.
func (t *Tree) Broadcast(command any) {
	for _, b := range t.branches {
		b.Send(command)
	}
}

// Route sends a command to the branch that has the host with this index.
func (t *Tree) Route(index int, command any) {
	after := sort.Search(len(t.branches), func(i int) bool { return t.branches[i].hosts[0].Index > index })
	t.branches[after-1].Send(command)
}

// Flush waits up to a second for the commands so far to be written.
func (t *Tree) Flush() {
	timeout := limit.NewTimer(time.Second)
	defer timeout.Stop()
	for _, b := range t.branches {
		if b.link == nil {
			continue
		}
		select {
		case <-b.link.Flushed():
		case <-timeout.C:
			return
		}
	}
}

// Fail treats a branch as if its link had failed.
func (t *Tree) Fail(b *Branch, cause error) { go t.explainLoss(b, cause) }

// explainLoss runs outside the event loop, because it waits for what ssh or srun prints.
func (t *Tree) explainLoss(b *Branch, cause error) {
	text := cause.Error()
	switch {
	case errors.Is(cause, link.ErrSilent):
		text += ", so it is down or cut off (DUNLIN_DEAD_HOST_S sets the time)"
	case errors.Is(cause, link.ErrPeerTimedOut):
		text = fmt.Sprintf("its agent left after hearing nothing for %g s, as after an outage of the network (DUNLIN_DEAD_HOST_S sets the time)",
			t.job.Command.Launch.DeadAfter.Seconds())
	case errors.Is(cause, link.ErrMalformed):
		text += ", perhaps a command that a start-up file of the shell has left running"
	case errors.Is(cause, io.EOF):
		text = "its agent has ended, or the connection has closed"
		fallthrough
	default:
		text = strings.TrimSuffix(text+": "+b.agent.ErrorOutput(), ": ")
	}
	t.owner.Post(func() { t.lose(b, text) })
}

func (t *Tree) lose(b *Branch, cause string) {
	if b.stage != message.Done {
		b.drop()
		t.owner.Lost(b.hosts[0], b.link != nil, cause)
	}
}

func (b *Branch) drop() {
	b.stage = message.Done
	if b.link != nil {
		b.link.Close()
	}
	b.agent.Cancel()
}

// DropUnconnected keeps a job that is ending from waiting for hosts that have yet to answer.
func (t *Tree) DropUnconnected() {
	for _, b := range t.branches {
		if b.link == nil {
			b.drop()
		}
	}
}

// Close ends ssh or srun, once every branch is done.
func (t *Tree) Close() { t.agents.Close() }
