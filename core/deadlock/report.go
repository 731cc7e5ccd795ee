package deadlock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dunlin/core/ordered"
	"dunlin/core/site"
)

// A Finding is a set of ranks that wait for each other.
type Finding struct {
	// Certain is false if some of them may go on all the same.
	Certain bool
	// Unbuffered is set if they go on once their messages are buffered. It is then not Certain.
	Unbuffered bool

	proof  *proof
	others map[Rank]*Statement // from the survey
	size   Rank
}

// What a report shows at most, so that it fits a screen.
const mostPlaces, mostAtPlace, mostNeeds, mostInCycle = 6, 3, 3, 8

// fullScreen is the number of lines after which no more calls are begun.
const fullScreen = 17

func (f *Finding) survey() question {
	if f.Certain {
		return surveyAfterProof
	}
	return surveyInDoubt
}

// Report returns the lines that explain the finding. With processes, they say where the ranks run.
func (f *Finding) Report(processes bool) string {
	// A survey can only add to a proof.
	all := map[Rank]*Statement{}
	maps.Copy(all, f.others)
	maps.Copy(all, f.proof.statements)
	r := reporter{proof: f.proof, all: all}
	cycle := f.proof.cycle()
	switch {
	case f.Certain:
		r.line("deadlock: %s", describeCycle(cycle))
	case f.Unbuffered:
		r.line("warning: this program relies on buffering: %s", describeCycle(cycle))
	default:
		r.line("warning: this may be a deadlock: %s", describeCycle(cycle))
	}
	places := r.places(cycle)
	for shown := 0; len(places) > 0 && shown < mostPlaces && len(r.lines) < fullScreen; shown++ {
		r.place(places[0])
		places = places[1:]
	}
	if len(places) > 0 {
		r.line("  %v: in %d other calls", RanksOf(slices.Concat(places...)...), len(places))
	}
	if f.Unbuffered {
		r.line("  The job carries on, and buffers any number of such messages from now on. To save the time and memory, post the receives first or use MPI_Sendrecv.")
		return strings.Join(r.lines, "\n")
	}
	var running []Rank
	for rank := range min(f.size, mostSurveyed) {
		if all[rank] == nil {
			running = append(running, rank)
		}
	}
	if len(running) > 0 {
		r.line("  %v: not seen waiting", RanksOf(running...))
	}
	for _, rank := range cycle[:min(len(cycle), mostInCycle)] {
		if processes {
			r.line("  rank %d is pid %d on %s", rank, all[rank].PID, all[rank].Host)
		}
	}
	stuck := f.proof.ranks()
	if i := slices.IndexFunc(stuck, func(rank Rank) bool { return all[rank].Doubt != "" }); i >= 0 && !f.Certain {
		uncertain := all[stuck[i]]
		r.line("  It cannot be proved, because rank %d %s. The job carries on.", uncertain.Rank, uncertain.Doubt)
	}
	return strings.Join(r.lines, "\n")
}

func describeCycle(cycle []Rank) string {
	switch len(cycle) {
	case 1:
		return fmt.Sprintf("rank %d waits for itself", cycle[0])
	case 2:
		return fmt.Sprintf("ranks %d and %d wait for each other", min(cycle[0], cycle[1]), max(cycle[0], cycle[1]))
	}
	var steps []string
	for _, rank := range append(cycle, cycle[0]) {
		steps = append(steps, fmt.Sprint(rank))
	}
	if len(steps) > mostInCycle {
		steps = slices.Replace(steps, mostInCycle/2, len(steps)-mostInCycle/2, "...")
	}
	return fmt.Sprintf("%d ranks each wait for the next: %s", len(cycle), strings.Join(steps, " -> "))
}

type reporter struct {
	*proof
	all       map[Rank]*Statement
	describer site.Describer
	lines     []string
}

func (r *reporter) line(format string, args ...any) {
	r.lines = append(r.lines, fmt.Sprintf(format, args...))
}

// places groups the ranks by the call that they are in. The cycle's come first, and then those with hints.
func (r *reporter) places(cycle []Rank) [][]Rank {
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(r.all)), func(rank Rank) bool { return slices.Contains(cycle, rank) })
	ranks := slices.Concat(cycle, rest)
	places := ordered.GroupBy(ranks, func(rank Rank) [2]any { return [2]any{r.all[rank].Waits[0].Name, r.all[rank].Waits[0].Site} })
	for _, place := range places {
		slices.SortStableFunc(place, func(a, b Rank) int { return cmp.Compare(min(len(r.all[b].Hints), 1), min(len(r.all[a].Hints), 1)) })
	}
	return places
}

func (r *reporter) place(ranks []Rank) {
	kinds := ordered.GroupBy(ranks, func(rank Rank) string { return strings.Join(r.describe(rank), "\n") })
	for shown := 0; len(kinds) > 0 && shown < mostAtPlace && len(r.lines) < fullScreen; shown++ {
		alike := kinds[0]
		kinds = kinds[1:]
		lines := r.describe(alike[0])
		r.line("  %v: %s", RanksOf(alike...), lines[0])
		if partners := r.partners(alike); len(partners) > 0 {
			r.line("      waits for %v", partners)
		}
		for _, detail := range lines[1:] {
			r.line("      %s", detail)
		}
	}
	if len(kinds) > 0 {
		r.line("  %v: also in that %s", RanksOf(slices.Concat(kinds...)...), r.all[ranks[0]].Waits[0].Name)
	}
}

// needs returns those of a wait that are to blame, which for a rank outside the proof may be any.
func (r *reporter) needs(rank Rank, w Wait) []Need {
	if r.stuck[rank] {
		return r.unmet(w)
	}
	return w.Needs
}

// describe returns a rank's call, and then what there is to say about it.
func (r *reporter) describe(rank Rank) (lines []string) {
	s := r.all[rank]
	for i, w := range s.Waits[:min(len(s.Waits), mostAtPlace)] {
		call := w.Call + " at " + r.describer.Describe(w.Site)
		if i > 0 {
			call = "another thread: " + call
		}
		lines = append(lines, call)
		needs := slices.DeleteFunc(slices.Clone(r.needs(rank, w)), func(n Need) bool { return n.Text == "" })
		for j, n := range needs[:min(len(needs), mostNeeds)] {
			if j > 0 && w.Any {
				lines = append(lines, "or for "+n.Text)
			} else {
				lines = append(lines, "waits for "+n.Text)
			}
		}
		if len(needs) > mostNeeds {
			lines = append(lines, fmt.Sprintf("and %d more", len(needs)-mostNeeds))
		}
	}
	return append(lines, s.Hints...)
}

// partners returns whom ranks in one collective wait for, apart from each other.
func (r *reporter) partners(alike []Rank) Ranks {
	var outside []Rank
	for _, rank := range alike {
		for _, n := range r.needs(rank, r.all[rank].Waits[0]) {
			if n.Text == "" && n.From.single() && !r.all[rank].Final && !slices.Contains(alike, n.From[0][0]) {
				outside = append(outside, n.From[0][0])
			}
		}
	}
	return RanksOf(outside...)
}
