package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"dunlin/core/ordered"
	"dunlin/core/site"
	"dunlin/fabric/sys/procfs"
)

// A Job is the status of a running job. docs/dunlin.md describes its JSON form.
type Job struct {
	PID     int     `json:"mpiexec_pid,omitempty"` // 0 if the Ranks are only those that were found on this host
	Command string  `json:"command"`
	Seconds float64 `json:"seconds,omitempty"`
	Ranks   []Rank  `json:"ranks"`
	Groups  []Group `json:"groups"`
}

// A Rank is the status of one process.
type Rank struct {
	Rank    int    `json:"rank"`
	Host    string `json:"host"`
	PID     int    `json:"pid,omitempty"`
	State   State  `json:"state"`
	Stopped bool   `json:"stopped"` // by a signal or a debugger
	Calls   []Call `json:"threads,omitempty"`
}

// A State is what a rank is doing.
type State string

// The states.
const (
	NoAnswer      State = "no answer"
	NotStarted    State = "not started"
	BeforeMPI     State = "before MPI"
	InMPI         State = "in MPI"
	OutsideMPI    State = "outside MPI"
	AfterFinalize State = "finalized"
	Ended         State = "ended"
)

// A Group is ranks that are doing the same.
type Group struct {
	Ranks []int    `json:"ranks"`
	Hosts []string `json:"hosts"`
	Doing string   `json:"doing"`
	Least float64  `json:"least_seconds"`
	Most  float64  `json:"most_seconds"`
}

// Survey fills in the ranks that have a page, of which pages has one or nil for each. It takes a moment,
// to tell the ranks that move from those that do not.
func Survey(ranks []Rank, pages []*Reader) {
	for _, page := range pages {
		if page != nil {
			page.Sample()
		}
	}
	time.Sleep(200 * time.Millisecond)
	snapshots := make([]*Snapshot, len(pages))
	for i, page := range pages {
		if page != nil {
			snapshots[i], _ = page.Read()
		}
	}
	describer := new(site.Describer)
	for i, s := range snapshots {
		r := &ranks[i]
		if r.Stopped = isStopped(r.PID); s == nil {
			continue
		}
		s.Locate(describer)
		r.Calls = slices.DeleteFunc(s.Calls, func(c Call) bool { return c.threadEnded && len(s.Calls) > 1 })
		switch {
		case slices.ContainsFunc(r.Calls, func(c Call) bool { return c.Inside }):
			r.State = InMPI
		case s.Phase == Finalized:
			r.State = AfterFinalize
		default:
			r.State = OutsideMPI
		}
	}
}

func isStopped(pid int) bool {
	return strings.HasPrefix(strings.ToUpper(procfs.Of(pid).Status("State")), "T") // t is a debugger's stop
}

// screenRows is the most groups that a status shows.
const screenRows = 20

// Arrange sorts the ranks and groups them. If arguments would make too many groups, those that differ become *.
func (j *Job) Arrange() {
	slices.SortStableFunc(j.Ranks, func(a, b Rank) int { return a.Rank - b.Rank })
	alike := ordered.GroupBy(j.Ranks, func(r Rank) string { return doing(r, nil) })
	if len(alike) > screenRows/2 {
		alike = ordered.GroupBy(j.Ranks, func(r Rank) string { return doing(r, func(int, int) bool { return true }) })
	}
	j.Groups = nil
	for _, ranks := range alike {
		first := mainCalls(ranks[0].Calls)
		g := Group{Least: age(ranks[0]), Doing: doing(ranks[0], func(call, arg int) bool {
			return slices.ContainsFunc(ranks, func(r Rank) bool {
				calls := mainCalls(r.Calls)
				return call >= len(calls) || arg >= len(calls[call].Arguments) || calls[call].Arguments[arg] != first[call].Arguments[arg]
			})
		})}
		for _, r := range ranks {
			g.Ranks, g.Least, g.Most = append(g.Ranks, r.Rank), min(g.Least, age(r)), max(g.Most, age(r))
		}
		g.Hosts = hostsOf(ranks)
		j.Groups = append(j.Groups, g)
	}
}

func hostsOf(ranks []Rank) (hosts []string) {
	for _, together := range ordered.GroupBy(ranks, func(r Rank) string { return r.Host }) {
		hosts = append(hosts, together[0].Host)
	}
	return hosts
}

func age(r Rank) (seconds float64) {
	for _, c := range mainCalls(r.Calls) {
		seconds = max(seconds, c.Seconds)
	}
	return seconds
}

// doing leaves addresses out, which differ between like ranks. varies, if set, says which arguments to hide.
func doing(r Rank, varies func(call, arg int) bool) string {
	const mostThreads = 3
	var parts []string
	for i, c := range mainCalls(r.Calls) {
		var shown []Argument
		for k, arg := range c.Arguments {
			if arg.Address || arg.Value == "" {
				continue
			}
			if varies != nil && varies(i, k) {
				arg.Value = "*"
			}
			shown = append(shown, arg)
		}
		switch c.Arguments = shown; {
		case c.Busy && c.Seconds < 1:
			parts = append(parts, "making MPI calls, lately "+c.Function+" at "+c.Site)
		case c.Inside:
			parts = append(parts, "in "+c.Text()+" at "+c.Site)
		default:
			parts = append(parts, "outside MPI, after "+c.Function+" at "+c.Site)
		}
	}
	slices.Sort(parts)
	if parts = slices.Compact(parts); len(parts) > mostThreads {
		parts = append(parts[:mostThreads], "and more")
	}
	text := cmp.Or(strings.Join(parts, "; "), stateWords[r.State], string(r.State))
	if r.Stopped {
		return "stopped by a signal or a debugger, " + text
	}
	return text
}

var stateWords = map[State]string{NoAnswer: "unknown: the host has not answered", BeforeMPI: "running, and has not called MPI_Init"}

// Heading says which job this is.
func (j *Job) Heading() string {
	command := printable(j.Command, 80)
	if j.PID == 0 {
		return fmt.Sprintf("%s: %s on this host. Any on other hosts are not shown", command, counted(len(j.Ranks), "rank"))
	}
	return fmt.Sprintf("%s: %s on %s, for %s under mpiexec %d", command, counted(len(j.Ranks), "rank"),
		counted(len(hostsOf(j.Ranks)), "host"), duration(j.Seconds), j.PID)
}

// Table has a row for each group. Of too many, it keeps the largest and the smallest: those are the odd ones.
func (j *Job) Table() string {
	groups, omitted := j.Groups, 0
	if len(groups) > screenRows {
		groups = slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int { return len(b.Ranks) - len(a.Ranks) })
		omitted = len(groups) - screenRows
		groups = slices.Delete(groups, screenRows/2, screenRows/2+omitted)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  RANKS\tHOSTS\tFOR\tDOING")
	for _, g := range groups {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", Numbers(g.Ranks), Hosts(g.Hosts), g.duration(), g.Doing)
	}
	_ = table.Flush()
	if omitted > 0 {
		fmt.Fprintf(&text, "  and %d more groups, which `dunlin status --json` lists\n", omitted)
	}
	return text.String()
}

func (g Group) duration() string {
	switch {
	case g.Most == 0:
		return "-"
	case g.Most-g.Least < 2:
		return duration(g.Most)
	}
	return duration(g.Least) + " to " + duration(g.Most)
}
