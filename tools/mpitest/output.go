package mpitest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequirePassed fails the test unless a conformance program succeeded, on that
// library, as one job of that many ranks.
func RequirePassed(t testing.TB, result Result, library MPI, ranks int) {
	t.Helper()
	result.RequireSuccess(t)
	version, found := strings.CutPrefix(result.Stdout, fmt.Sprintf("passed on %d ranks of ", ranks))
	if !found || !library.Reported(version) || strings.Count(version, "\n") != 1 {
		t.Fatalf("want one line saying that %d ranks of %s passed\n%v", ranks, library.Name, result)
	}
}

// RequireQuietPass is RequirePassed on Dunlin, with nothing on stderr.
func RequireQuietPass(t testing.TB, result Result, ranks int) {
	t.Helper()
	RequirePassed(t, result, Dunlin(), ranks)
	require.Empty(t, result.Stderr)
}

// RequirePassedAmongOutput is RequirePassed on Dunlin, for a program that also prints other lines.
func RequirePassedAmongOutput(t testing.TB, result Result, ranks int) {
	t.Helper()
	require.Contains(t, result.RequireSuccess(t).Stdout, fmt.Sprintf("passed on %d ranks of Dunlin", ranks), result)
}

var (
	debugLine = regexp.MustCompile(`(?m)^dunlin: rank \d+: (host=|sent over ).*\n`)
	sentLine  = regexp.MustCompile(`sent over (\w+): bytes=[1-9]`)
)

// Messages returns stderr without what DUNLIN_DEBUG has added.
func (r Result) Messages() string { return debugLine.ReplaceAllString(r.Stderr, "") }

// Senders returns how many ranks sent anything over each fabric, in a job with DUNLIN_DEBUG=2.
func (r Result) Senders() map[string]int {
	counts := map[string]int{}
	for _, match := range sentLine.FindAllStringSubmatch(r.Stderr, -1) {
		counts[match[1]]++
	}
	return counts
}

// Figures returns the numbers that the ranks have printed as "unit: number". There must be some.
func (r Result) Figures(t testing.TB, unit string) (figures []float64) {
	t.Helper()
	for _, line := range Lines(r.Stdout) {
		if text, found := strings.CutPrefix(line, unit+": "); found {
			figure, err := strconv.ParseFloat(text, 64)
			require.NoError(t, err)
			figures = append(figures, figure)
		}
	}
	require.NotEmpty(t, figures, r)
	t.Logf("%s: %.2f", unit, figures)
	return figures
}

// Lines splits text into lines, without their newlines.
func Lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
