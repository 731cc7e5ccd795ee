package job

import (
	"fmt"
	"slices"
	"time"

	"dunlin/core/diag"
	"dunlin/core/site"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/place"
)

// locateLimit bounds the reading of a program's debug information, which may be huge or on a stuck file server.
const locateLimit = 5 * time.Second

// A census is news of a host's ranks, as they stood before mpiexec began to end them.
type census struct {
	Host  int
	Fates []diag.RankSummary
	// Rank and Death are of the host's report, if that is about a rank.
	Rank  int
	Death *diag.Death

	page *diag.Snapshot // that Death has yet to learn from
}

// takeCensus follows settleFailure.
func (j *job) takeCensus() {
	f := j.failure
	if j.diagnosis.census != nil || j.shutdown.signal != 0 || f == nil && j.shutdown.step == notBegun {
		return
	}
	c := &census{Host: j.host.Index}
	for _, r := range j.ranks {
		if r.started.pid == 0 || j.shutdown.step == notBegun || r.succeeded() {
			continue
		}
		death := j.death(&failure{rank: r, member: r.member, page: r.page})
		if s := r.page.read(); s != nil {
			death.AddSnapshot(s, nil)
		}
		c.Fates = append(c.Fates, death.Summary(r.number))
	}
	if f != nil && f.rank != nil {
		c.Rank, c.Death, c.page = f.rank.number, new(j.death(f)), f.page.read()
	}
	j.diagnosis.census = c
}

func (r *rank) succeeded() bool {
	return r.over() && r.started.status == 0 && (r.member == nil || r.member.finalized)
}

// sendCensus runs apart from the state's goroutine.
func (j *job) sendCensus(c *census) {
	if c == nil {
		return
	}
	if c.page != nil {
		located, death, page := make(chan diag.Death, 1), *c.Death, *c.page
		page.Calls = slices.Clone(page.Calls)
		go func() {
			death.AddSnapshot(&page, new(site.Describer))
			located <- death
		}()
		select {
		case *c.Death = <-located:
		case <-limit.NewTimer(locateLimit).C:
			c.Death.AddSnapshot(c.page, nil)
		}
	}
	j.post(func() { j.tell(*c) })
}

// details returns the lines that follow the verdict.
func (h *head) details() string {
	first := firstFailure(h.failures)
	if _, words := h.cause(); first == nil || words != first.Text {
		return ""
	}
	var fates []diag.RankSummary
	var own census
	for _, c := range h.censuses {
		if fates = append(fates, c.Fates...); c.Host == first.Host {
			own = c
		}
	}
	slices.SortFunc(fates, func(a, b diag.RankSummary) int { return a.Rank - b.Rank })
	var details diag.Details
	switch {
	case first.Kind == hostLost && h.job.started:
		details.Cause = fmt.Sprintf("the host of %s has crashed or is cut off, or Dunlin's agent there was killed", ranksOf(h.layout.Hosts[first.Host]))
		details.Try = "check that it is up and that ssh reaches it, and read its system log"
	case first.Kind == launcherFailed && (first.Status == statusMissing || first.Status == statusCannotRun):
		return diag.Details{Try: "check that on that host the file is at this path or on PATH, is executable, and is built for its processor"}.String()
	case first.Kind >= launcherFailed || own.Death == nil || own.Death.Ending == diag.Stopped:
		return ""
	default:
		fates = slices.DeleteFunc(fates, func(f diag.RankSummary) bool { return f.Rank == own.Rank })
		if details = own.Death.Details(); details == (diag.Details{}) {
			return "" // as for a program that uses no MPI
		} else if own.Death.StackMatters() {
			details.AddLimits(own.Death.Stack, fates)
		}
	}
	details.AddOthers(fates)
	return details.String()
}

func ranksOf(h place.Host) string {
	var numbers []int
	for _, r := range h.Ranks {
		numbers = append(numbers, r.Number)
	}
	slices.Sort(numbers)
	return diag.Ranks(numbers)
}
