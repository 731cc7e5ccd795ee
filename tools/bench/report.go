package main

import (
	"fmt"
	"math"
	"strings"
)

// report returns a Markdown table with a row for each case. The first contender is Dunlin.
func report(cases []benchCase, contenders []*contender) string {
	return timesAndRatios(cases, contenders, []string{"Dunlin / fastest peer", "Target"}, func(c benchCase) []string {
		return []string{judge(c, contenders).cell(), fmt.Sprintf("%.2f", c.target)}
	})
}

func timesAndRatios(cases []benchCase, contenders []*contender, ratioNames []string, ratios func(benchCase) []string) string {
	var names []string
	for _, c := range contenders {
		names = append(names, c.Name)
	}
	text := heading([]string{"Scene", "Case"}, append(names, ratioNames...)...)
	for _, benchCase := range cases {
		cells := []string{benchCase.scene.name, benchCase.name}
		for _, c := range contenders {
			cells = append(cells, c.cell(benchCase))
		}
		text += row(append(cells, ratios(benchCase)...))
	}
	return text
}

func (c *contender) cell(benchCase benchCase) string {
	switch figure, ok := c.median(benchCase); {
	case ok && benchCase.kernel == memory:
		return fmt.Sprintf("%.1f MiB", figure/miB)
	case ok:
		return formatTime(figure)
	case c.failed[benchCase]:
		return "failed"
	}
	return "-"
}

func heading(labels []string, figures ...string) string {
	return row(append(labels, figures...)) + "|" + strings.Repeat("---|", len(labels)) + strings.Repeat("--:|", len(figures)) + "\n"
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// formatTime keeps three significant digits.
func formatTime(seconds float64) string {
	value, unit := seconds*1e6, "us"
	switch {
	case seconds >= 1:
		value, unit = seconds, "s"
	case seconds >= 1e-3:
		value, unit = seconds*1e3, "ms"
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(value))))
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}
