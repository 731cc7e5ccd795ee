package failure

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/proc"
)

// A Log collects what has gone wrong on all the hosts.
type Log struct {
	entries      []*entry // in the order in which they became known
	postMortems  []PostMortem
	unresponsive []string // hosts that were given up

	signal       unix.Signal // the first that told mpiexec to stop, if any
	signalOrigin string      // the host whose agent got it, if mpiexec did not
}

type entry struct {
	Report
	awaited     bool // only the Host is known so far
	afterSignal bool // it followed a signal that mpiexec passed on
}

// Expect keeps a host's place in the order of failures. Its Report comes when its ranks have ended.
func (l *Log) Expect(host int) {
	l.entries = append(l.entries, &entry{Report: Report{Host: host}, awaited: true, afterSignal: l.signal != 0})
}

// Add puts a report in the place that Expect has kept, or else last.
func (l *Log) Add(r Report) {
	for _, e := range l.entries {
		if e.awaited && e.Host == r.Host {
			e.Report, e.awaited = r, false
			return
		}
	}
	l.entries = append(l.entries, &entry{Report: r, afterSignal: l.signal != 0})
}

// AddTimeout records that the job has reached its time limit.
func (l *Log) AddTimeout(text string) {
	l.entries = append(l.entries, &entry{Report: Report{Status: TimeoutStatus, Text: text, Kind: LauncherFailed}})
}

// AddPostMortem keeps one for Details.
func (l *Log) AddPostMortem(p PostMortem) { l.postMortems = append(l.postMortems, p) }

// AddUnresponsive records hosts on which ranks may be left.
func (l *Log) AddUnresponsive(hosts string) { l.unresponsive = append(l.unresponsive, hosts) }

// AddSignal records the signal that ends the job. origin is the host whose agent got it, or "" for mpiexec.
func (l *Log) AddSignal(sig unix.Signal, origin string) { l.signal, l.signalOrigin = sig, origin }

// CannotRun reports whether the first failure is a program that is missing or cannot be executed.
func (l *Log) CannotRun() bool {
	first := firstFailure(l.entries)
	return first != nil && first.Kind == LauncherFailed && first.Status > 1
}

// firstFailure returns nil if there is none. Messages between ranks are faster than those between agents, so a failure
// can be reported after those that it has caused on other hosts. Of those least like an effect, the earliest counts.
func firstFailure(entries []*entry) *entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.awaited })
	if len(entries) == 0 {
		return nil
	}
	abortStatuses, anyLost := map[int]bool{}, false
	for _, e := range entries {
		if e.Kind == RankAborted {
			abortStatuses[max(e.Status, 1)] = true // leaving with 0 counts as 1
		}
		anyLost = anyLost || e.Kind == HostLost
	}
	likeAnEffect := func(e *entry) (score int) {
		// Ranks that learn of an abort exit with its status, and those that lose a host stop with 1.
		if e.Kind == RankLeft && abortStatuses[e.Status] || e.Kind == RankAborted && e.Status == 1 && anyLost || e.LostPeer {
			score = 1
		}
		if e.afterSignal {
			score += 2
		}
		return score
	}
	return slices.MinFunc(entries, func(a, b *entry) int { return likeAnEffect(a) - likeAnEffect(b) })
}

// Result returns mpiexec's exit status and its one line of explanation, which is empty after success.
func (l *Log) Result() (status int, text string) {
	status, text = l.cause()
	if len(l.unresponsive) == 0 {
		return status, text
	}
	text += "; the agent did not answer on " + ListHosts(l.unresponsive) + ", so ranks may be left there"
	return max(status, 1), strings.TrimPrefix(text, "; ")
}

func (l *Log) cause() (status int, text string) {
	first, sig := firstFailure(l.entries), l.signal
	switch {
	case first == nil && (sig == 0 || len(l.unresponsive) == 0):
		return 0, ""
	case first != nil && (!first.afterSignal || first.ChoseStatus || first.Kind >= LauncherFailed):
		return first.Status, first.Text
	}
	if text = "the job was ended by " + unix.SignalName(sig); l.signalOrigin != "" {
		text += ", sent to the agent on " + l.signalOrigin
	}
	return proc.SignalStatus(sig), text
}

// ListHosts names the first few.
func ListHosts(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
