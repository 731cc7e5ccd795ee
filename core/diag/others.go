package diag

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/core/ordered"
)

// A RankSummary is how a rank stood just before a launcher began to end it.
type RankSummary struct {
	Rank   int
	Host   string
	Kind   string // Death.Kind
	Inside string // the MPI function that it was in
	Stack  uint64 // its limit
}

// RankSummary sums up a rank that may still be running.
func (d *Death) Summary(rank int) RankSummary {
	f := RankSummary{Rank: rank, Host: d.Host, Kind: d.Kind(), Stack: d.Stack.Soft}
	if len(d.Calls) > 0 && d.Calls[0].Inside {
		f.Inside = d.Calls[0].Function
	}
	return f
}

// AddOthers adds a line for the ranks that failed by themselves, and one for all the rest. ranks is in order.
func (d *Details) AddOthers(ranks []RankSummary) {
	failed := slices.DeleteFunc(slices.Clone(ranks), func(f RankSummary) bool { return f.Kind == "" })
	d.Also = listGroups(failed, "; ", func(f RankSummary) string { return f.Kind }, func(like []RankSummary) string {
		return fmt.Sprintf("%s (%s)", Ranks(numbersOf(like)), like[0].Kind)
	})
	rest := slices.DeleteFunc(slices.Clone(ranks), func(f RankSummary) bool { return f.Kind != "" })
	if len(rest) == 0 {
		return
	}
	d.Others = Ranks(numbersOf(rest)) + " merely lost a peer: " + listGroups(rest, ", ", func(f RankSummary) string { return f.Inside }, func(like []RankSummary) string {
		if like[0].Inside == "" {
			return fmt.Sprint(len(like), " outside MPI")
		}
		return fmt.Sprint(len(like), " in ", like[0].Inside)
	})
}

// AddLimits adds the limits on the stack that differ from own.
func (d *Details) AddLimits(own Limit, ranks []RankSummary) {
	ranks = slices.DeleteFunc(slices.Clone(ranks), func(f RankSummary) bool { return f.Stack == own.Soft || f.Stack == 0 })
	d.Limits = listGroups(ranks, "; ", func(f RankSummary) string { return LimitText(f.Stack) }, func(like []RankSummary) string {
		var hosts []string
		for _, together := range ordered.GroupBy(like, func(f RankSummary) string { return f.Host }) {
			hosts = append(hosts, together[0].Host)
		}
		return fmt.Sprintf("it is %s for %s on %s", LimitText(like[0].Stack), Ranks(numbersOf(like)), Hosts(hosts))
	})
}

// listGroups describes the largest few groups.
func listGroups(ranks []RankSummary, separator string, key func(RankSummary) string, describe func([]RankSummary) string) string {
	const most = 4
	groups := ordered.GroupBy(ranks, key)
	slices.SortStableFunc(groups, func(a, b []RankSummary) int { return len(b) - len(a) })
	var parts []string
	for _, like := range groups[:min(len(groups), most)] {
		parts = append(parts, describe(like))
	}
	if len(groups) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(slices.Concat(groups[most:]...))))
	}
	return strings.Join(parts, separator)
}

func numbersOf(ranks []RankSummary) (numbers []int) {
	for _, f := range ranks {
		numbers = append(numbers, f.Rank)
	}
	return numbers
}
