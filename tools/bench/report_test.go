package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func withTimes(name string, c benchCase, seconds ...float64) *contender {
	return &contender{MPI: mpitest.MPI{Name: name}, seconds: map[benchCase][]float64{c: seconds}}
}

func TestReportComparesMediansWithTheFastestWorkingPeer(t *testing.T) {
	c := oneHostCases[0]
	broken := withTimes("C", c, 1e-9)
	broken.failed = map[benchCase]bool{c: true}
	require.Equal(t,
		"| Scene | Case | Dunlin | A | B | C | Dunlin / fastest peer | Target |\n"+
			"|---|---|--:|--:|--:|--:|--:|--:|\n"+
			"| 2 ranks | ping-pong 8 B | 0.200 us | 24.0 ms | 0.500 us | failed | 0.40 | 0.60 |\n",
		report([]benchCase{c}, []*contender{
			withTimes("Dunlin", c, 9e-6, 1e-7, 2e-7), withTimes("A", c, 0.024), withTimes("B", c, 4e-7, 6e-7), broken,
		}))
}

func TestABIsAreComparedRoundByRound(t *testing.T) {
	c := abiCases[0]
	broken := withTimes("C", c, 1e-7)
	broken.failed = map[benchCase]bool{c: true}
	// The machine slowed down between the two turns of the second round.
	require.Equal(t,
		"| Scene | Case | A | B | C | B / default | C / default |\n"+
			"|---|---|--:|--:|--:|--:|--:|\n"+
			"| ABIs | ping-pong 8 B | 0.100 us | 0.330 us | failed | 1.10 | - |\n",
		reportABIs([]benchCase{c}, []*contender{withTimes("A", c, 1e-7, 1e-7, 3e-7), withTimes("B", c, 1.1e-7, 3.3e-7, 3.3e-7), broken}))
}

func TestSummaryFindsTheWorstSizeAndJoinsNeighboursThatMiss(t *testing.T) {
	dunlin, peer := newContender(mpitest.Dunlin(), nil), newContender(mpitest.MPI{Name: "A"}, nil)
	var series []benchCase
	for i, ratio := range []float64{0.5, 1.2, 2, 1.054, 1.06} {
		c := benchCase{plainSweep, formatSize(kiB << i), "bytes", kiB << i, sweepTarget}
		series, dunlin.seconds[c], peer.seconds[c] = append(series, c), []float64{ratio * 1e-6}, []float64{1e-6}
	}
	summary := summarize(series, []*contender{dunlin, peer})
	require.Contains(t, summary, "| sweep, plain | 4 KiB | 2.00 us | 1.00 us, A | **2.00** | 1.06 | 1.05 | 3 of 5 |\n")
	require.Contains(t, summary, ": 2 KiB to 4 KiB; 16 KiB.\n")

	dunlin.failed[series[0]] = true
	require.Contains(t, summarize(series, []*contender{dunlin, peer}), "| 4 of 5 |", "a failure misses")
}

func TestOnlyTheNamedBlockIsReplaced(t *testing.T) {
	const before, after = "prose\n<!-- bench: a -->\n", "<!-- end of a -->\nmore\n<!-- bench: b -->\nkept\n<!-- end of b -->\n"
	page, err := replaceBlock(before+"old\n"+after, "a", "new $1\n")
	require.NoError(t, err)
	require.Equal(t, before+"\nnew $1\n\n"+after, page)

	_, err = replaceBlock(before, "a", "new\n")
	require.ErrorContains(t, err, "end of a")
}

func TestThePageHasABlockForEachPart(t *testing.T) {
	for _, name := range partNames() {
		page, err := os.ReadFile(inRepository(pageOf(name)))
		require.NoError(t, err)
		_, err = replaceBlock(string(page), name, "")
		require.NoError(t, err)
	}
}
