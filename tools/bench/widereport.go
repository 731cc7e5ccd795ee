package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// wideTable has a row for each case. The figure that its goal judges is in bold if it misses.
func wideTable(verdicts []wideVerdict) string {
	table := heading([]string{"Case"}, "Dunlin", "Fastest peer", "Ratio", "Over by")
	for _, v := range verdicts {
		cells := []string{v.String(), "**failed**", "-", "-", "-"}
		if !v.failed {
			cells[1] = formatStep(v.ours)
		}
		if v.fastest != "" {
			cells[2], cells[3] = formatStep(v.theirs)+", "+v.fastest, v.figure()
			if v.goal.excess > 0 {
				cells[3], cells[4] = fmt.Sprintf("%.2f", v.ratio), v.figure()
			}
		}
		table += row(cells)
	}
	return table
}

func (v wideVerdict) figure() string {
	switch {
	case v.failed:
		return "**failed**"
	case v.fastest == "":
		return "-"
	case v.goal.excess > 0:
		return boldIf(v.misses(), formatExcess(v.excess))
	}
	return boldIf(v.misses(), fmt.Sprintf("%.2f", v.ratio))
}

// wideSummary has a row for each goal in each language.
func wideSummary(verdicts []wideVerdict) string {
	table := heading([]string{"Language", "Calls", "Target"}, "Geometric mean", "Worst", "Cases that miss")
	for _, group := range byGoal(verdicts) {
		var logs, compared float64
		misses := 0
		for _, v := range group {
			if v.fastest != "" {
				logs, compared = logs+math.Log(v.ratio), compared+1
			}
			if v.misses() {
				misses++
			}
		}
		worst, mean := group[0], "-"
		if ratio := math.Exp(logs / compared); compared > 0 {
			mean = boldIf(worst.goal.mean > 0 && exceeds(ratio, worst.goal.mean), fmt.Sprintf("%.2f", ratio))
		}
		table += row([]string{worst.language, worst.goal.title, worst.goal.String(), mean, worst.figure(),
			fmt.Sprintf("%d of %d", misses, len(group))})
	}
	return table
}

// worstOfEach returns the few worst cases of each row of the summary.
func worstOfEach(verdicts []wideVerdict) (worst []wideVerdict) {
	const few = 4
	for _, group := range byGoal(verdicts) {
		worst = append(worst, group[:min(few, len(group))]...)
	}
	return worst
}

// byGoal groups the cases by language and goal, each group with its worst first.
func byGoal(verdicts []wideVerdict) (groups [][]wideVerdict) {
	for _, l := range languages {
		for _, g := range goals {
			group := slices.DeleteFunc(slices.Clone(verdicts), func(v wideVerdict) bool { return v.language != l.name || v.goal != g })
			slices.SortStableFunc(group, func(a, b wideVerdict) int { return cmp.Compare(b.distance(), a.distance()) })
			if len(group) > 0 {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

func formatStep(seconds float64) string {
	switch {
	case seconds < 100e-9:
		return fmt.Sprintf("%.1f ns", seconds*1e9)
	case seconds < 1e-6:
		return fmt.Sprintf("%.0f ns", seconds*1e9)
	}
	return formatTime(seconds)
}

func formatExcess(seconds float64) string { return fmt.Sprintf("%+d ns", int(math.Round(seconds*1e9))) }
