package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// median returns a contender's time for a case, unless any round of it failed.
func (c *contender) median(benchCase benchCase) (seconds float64, ok bool) {
	if c.failed[benchCase] || len(c.seconds[benchCase]) == 0 {
		return 0, false
	}
	return medianOf(c.seconds[benchCase]), true
}

func medianOf(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// report returns a Markdown table. The first contender is Dunlin.
func report(cases []benchCase, contenders []*contender) string {
	return timesAndRatios(cases, contenders, []string{"Dunlin / fastest peer"}, func(c benchCase) []string {
		return []string{ratio(c, contenders[0], contenders[1:])}
	})
}

func timesAndRatios(cases []benchCase, contenders []*contender, ratioNames []string, ratios func(benchCase) []string) string {
	header := []string{"Scene", "Case"}
	for _, c := range contenders {
		header = append(header, c.Name)
	}
	header = append(header, ratioNames...)

	text := row(header) + "|---|---|" + strings.Repeat("--:|", len(header)-2) + "\n"
	for _, benchCase := range cases {
		cells := []string{benchCase.scene.name, benchCase.name}
		for _, c := range contenders {
			cell := "failed"
			if seconds, ok := c.median(benchCase); ok {
				cell = formatTime(seconds)
			}
			cells = append(cells, cell)
		}
		text += row(append(cells, ratios(benchCase)...))
	}
	return text
}

func ratio(benchCase benchCase, dunlin *contender, peers []*contender) string {
	fastest := math.Inf(1)
	for _, peer := range peers {
		if seconds, ok := peer.median(benchCase); ok {
			fastest = min(fastest, seconds)
		}
	}
	seconds, ok := dunlin.median(benchCase)
	if !ok || math.IsInf(fastest, 1) {
		return "-"
	}
	return fmt.Sprintf("%.2f", seconds/fastest)
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// formatTime keeps three significant digits.
func formatTime(seconds float64) string {
	value, unit := seconds*1e6, "us"
	if value >= 1000 {
		value, unit = seconds*1e3, "ms"
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(value))))
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}
