package tree

import (
	"fmt"
	"time"

	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/message"
)

// While a job runs, an agent may be stopped for any time. Once its ranks are to be killed, it has to answer pings.
// Those are counted, and not seconds, so that the time for which this process is stopped does not count.
const (
	pingInterval   = time.Second
	missedPingsMax = 8
)

// PingLimit is longer than Ping takes to drop a branch.
const PingLimit = (missedPingsMax + 2) * pingInterval

// Ping drops the branches whose agents are stuck, but not those that only wait for a slow reader of their output.
// It returns when to call it again.
func (t *Tree) Ping(now time.Time) time.Time {
	if len(t.branches) == 0 {
		return time.Time{}
	}
	if now.Before(t.nextPing) {
		return t.nextPing
	}
	for _, b := range t.branches {
		switch {
		case b.stage == message.Done:
		case b.missedPings < missedPingsMax:
			b.missedPings++
			b.Send(message.Ping{})
		default:
			b.drop()
			t.owner.Notify(message.Unresponsive{Hosts: b.describe()})
		}
	}
	t.nextPing = now.Add(pingInterval)
	return t.nextPing
}

func (b *Branch) describe() string {
	if len(b.hosts) == 1 {
		return b.hosts[0].Name
	}
	below := make([]string, len(b.hosts)-1)
	for i, h := range b.hosts[1:] {
		below[i] = h.Name
	}
	return fmt.Sprintf("%s (which leads to %s)", b.hosts[0].Name, failure.ListHosts(below))
}
