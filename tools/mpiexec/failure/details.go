package failure

import (
	"fmt"
	"slices"

	"dunlin/core/diag"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/proc"
)

// Details returns the indented lines that follow the text of Result. started says whether any rank may have run.
func (l *Log) Details(layout *place.Layout, started bool) string {
	first := firstFailure(l.entries)
	if _, text := l.cause(); first == nil || text != first.Text {
		return ""
	}
	var ranks []diag.RankSummary
	var own PostMortem
	for _, p := range l.postMortems {
		if ranks = append(ranks, p.Ranks...); p.Host == first.Host {
			own = p
		}
	}
	slices.SortFunc(ranks, func(a, b diag.RankSummary) int { return a.Rank - b.Rank })

	var details diag.Details
	switch {
	case first.Kind == HostLost && started:
		lost := diag.Ranks(layout.Hosts[first.Host].Numbers())
		details.Cause = fmt.Sprintf("the host of %s has crashed or is cut off, or Dunlin's agent there was killed", lost)
		details.Try = "check that it is up and that ssh reaches it, and read its system log"
	case first.Kind == LauncherFailed && (first.Status == proc.StatusNotFound || first.Status == proc.StatusCannotRun):
		return diag.Details{Try: "check that on that host the file is at this path or on PATH, is executable, and is built for its processor"}.String()
	case first.Kind >= LauncherFailed || own.Death == nil || own.Death.Ending == diag.Stopped:
		return ""
	default:
		ranks = slices.DeleteFunc(ranks, func(r diag.RankSummary) bool { return r.Rank == own.Rank })
		if details = own.Death.Details(); details == (diag.Details{}) {
			return "" // as for a program that uses no MPI
		} else if own.Death.StackMatters() {
			details.AddLimits(own.Death.Stack, ranks)
		}
	}
	details.AddOthers(ranks)
	return details.String()
}
