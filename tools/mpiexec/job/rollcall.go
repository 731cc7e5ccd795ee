package job

import (
	"fmt"
	"strings"
	"time"
)

// While a job runs, an agent may be stopped for any time. Once its ranks are to be killed, it has to answer.
// Calls are counted, and not seconds, so that the time for which the caller is stopped does not count.
const (
	callInterval = time.Second
	callsMax     = 8 // within agentPatience
)

// callRoll gives up on agents that are stuck, but not on those that wait for a slow reader. It returns
// the time of the next call.
func (j *job) callRoll(now time.Time) time.Time {
	if j.shutdown.step != killed || len(j.branches) == 0 {
		return time.Time{}
	}
	if now.Before(j.nextCall) {
		return j.nextCall
	}
	for _, b := range j.branches {
		switch {
		case b.stage == done:
		case b.missedCalls < callsMax:
			b.missedCalls++
			b.send(rollCall{})
		default:
			b.giveUp()
			j.tell(stuck{b.describe()})
		}
	}
	j.nextCall = now.Add(callInterval)
	return j.nextCall
}

func (b *branch) describe() string {
	if len(b.hosts) == 1 {
		return b.hosts[0].Name
	}
	below := make([]string, len(b.hosts)-1)
	for i, h := range b.hosts[1:] {
		below[i] = h.Name
	}
	return fmt.Sprintf("%s (which leads to %s)", b.hosts[0].Name, listSome(below))
}

func listSome(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
