package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// summarize gives each scene, which is a series of sizes, one row, and then lists the sizes that miss.
func summarize(cases []benchCase, contenders []*contender) string {
	table := heading([]string{"Series", "Worst size"}, "Dunlin", "Fastest peer", "Worst ratio", "Median ratio", "Target", "Sizes that miss")
	var lists string
	for _, series := range byScene(cases) {
		table += row(summaryOf(series, contenders))
		if spans := missedSpans(series, contenders); len(spans) > 0 {
			lists += fmt.Sprintf("- Over the target in %s: %s.\n", series[0].scene.name, strings.Join(spans, "; "))
		}
	}
	if lists != "" {
		table += "\n" + lists
	}
	return table
}

func summaryOf(series []benchCase, contenders []*contender) []string {
	var verdicts []verdict
	var ratios []float64
	misses := 0
	for _, c := range series {
		v := judge(c, contenders)
		if v.misses() {
			misses++
		}
		if v.compared() {
			verdicts, ratios = append(verdicts, v), append(ratios, v.ratio())
		}
	}
	cells := []string{"-", "-", "-", "-", "-"}
	if len(verdicts) > 0 {
		worst := slices.MaxFunc(verdicts, func(a, b verdict) int { return cmp.Compare(a.ratio(), b.ratio()) })
		cells = []string{worst.name, formatTime(worst.ours), formatTime(worst.theirs) + ", " + worst.fastest,
			worst.cell(), fmt.Sprintf("%.2f", medianOf(ratios))}
	}
	return slices.Concat([]string{series[0].scene.name}, cells,
		[]string{fmt.Sprintf("%.2f", series[0].target), fmt.Sprintf("%d of %d", misses, len(series))})
}

// missedSpans joins neighbouring sizes that miss, with either placement of their buffers.
func missedSpans(series []benchCase, contenders []*contender) (spans []string) {
	missed := map[int]bool{}
	for _, c := range series {
		missed[c.bytes] = missed[c.bytes] || judge(c, contenders).misses()
	}
	for _, span := range groupNeighbours(series, func(a, b benchCase) bool { return missed[a.bytes] == missed[b.bytes] }) {
		switch first, last := span[0].bytes, span[len(span)-1].bytes; {
		case !missed[first]:
		case first == last:
			spans = append(spans, formatSize(first))
		default:
			spans = append(spans, formatSize(first)+" to "+formatSize(last))
		}
	}
	return spans
}
